"""Tables: reading files, deciding what each column is, and holding cells as codes."""
