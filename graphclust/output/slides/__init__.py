"""A run as PowerPoint slides.

`deck` chooses what they say, `boards` lays out a table with a chart in it, `charts` draws that
chart, `canvas` is the file with its blank slides, and `text` fits words into a box.
"""

from graphclust.output.slides.deck import write_slides

__all__ = ["write_slides"]
