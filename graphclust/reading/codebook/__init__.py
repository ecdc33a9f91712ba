"""The codebook: reading's decisions as a table that a user can edit and pass back.

`listing` writes one from a schema, and `parsing` reads one as a spreadsheet saved it. `entries`
joins it with the reading options, and `edits` applies its value rows to a column.
"""
