"""Where a table lies in a sheet or a text file: its header, its rows, and what is neither."""
