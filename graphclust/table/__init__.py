"""The model of a table: its schema, its codes and its parts."""
