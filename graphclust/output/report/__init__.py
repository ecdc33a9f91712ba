"""One self-contained HTML page for a run, or for a comparison."""

from graphclust.output.report.page import SUFFIXES, write_comparison_report, write_report

__all__ = ["SUFFIXES", "write_comparison_report", "write_report"]
