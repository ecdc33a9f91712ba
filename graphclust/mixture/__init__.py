"""The machinery of `Segments`: a mixture of independent columns, and the search for a good one."""
