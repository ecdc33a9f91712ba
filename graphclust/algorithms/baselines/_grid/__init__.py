"""What CLIQUE and MAFIA share: a grid over the columns, its dense units, and clusters of those."""
