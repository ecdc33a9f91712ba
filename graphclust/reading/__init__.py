"""From a source's raw columns to a table: decide, and then apply what was decided.

1. `layout` finds the header, and leaves out what is no data.
2. Each column is tallied. `guesses` decides its attribute from the tally, wherever the user's
   `codebook` leaves that open. The words that it knows are in `words`.
3. `codes` encodes the rows by those attributes.

`tables` takes these steps in one process, and `on_dask` on the workers. `new_rows` takes the last
alone, with a run's attributes.
"""
