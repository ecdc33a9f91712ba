"""The model of a table: its schema, its codes and its parts. `reading` makes one from a source."""
