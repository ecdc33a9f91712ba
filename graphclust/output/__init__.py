"""What leaves the store as a file or a figure: tables, exports, charts and the report."""
