"""Finds the columns that tell one fact between them, so that it is counted once.

Segments explain why columns depend on each other. Left alone, they would explain a copy, a recode
or a survey's routing too, and those are often the strongest dependence in a table.
"""
