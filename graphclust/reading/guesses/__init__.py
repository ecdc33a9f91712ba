"""The guesses: what a column is, from its tally, its name and the columns beside it."""
