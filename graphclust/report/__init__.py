"""One self-contained HTML page for a run, or for a comparison."""

from graphclust.report.page import check_report_path, write_comparison_report, write_report

__all__ = ["check_report_path", "write_comparison_report", "write_report"]
