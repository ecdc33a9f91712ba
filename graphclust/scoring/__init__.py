"""A run's model as plain data, and the scorers that are made from it. docs/scoring.md has its form.

`columns` says how to read each raw column, and `decisions` what to make of the values: rules, or
points. `program` turns that model into steps, once, for a target: `sql` or `spreadsheet`.
"""

from typing import Any

# The model, or a part of it, as JSON holds it.
Plain = dict[str, Any]
