"""Where a table comes from. Each source gives its columns as they are, before any decision."""
