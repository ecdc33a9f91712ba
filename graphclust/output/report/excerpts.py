"""Chooses what fits on a page."""

from collections.abc import Sequence
from itertools import zip_longest

from graphclust.result import Cluster

# The clusters that are listed on paper, in the list to choose from, and against the label.
MAX_CLUSTERS = 500
# The clusters that have a column in the table of answers.
MAX_COLUMNS = 16
# The cells that the page holds, so that other clusters can get a column when they are chosen.
MAX_CELLS = 100_000
# The clusters that have a mark in the summary's charts. The style sheet has a colour for each.
MAX_MARKS = 10
MAX_QUESTIONS = 500
MAX_ANSWERS = 250
MAX_LABEL_VALUES = 20
# The graph around the chosen cluster, which is drawn whole.
MAX_GRAPH_COLUMNS = 16
MAX_GRAPH_VALUES = 10
MAX_GRAPH_LINKS = 500
# Of a block's members and things: those on its card, and those in its drawing.
MAX_LISTED = 200
MAX_DRAWN_MEMBERS = 40
MAX_DRAWN_THINGS = 20


def telling_columns(clusters: Sequence[Cluster]) -> list[str]:
    """The column of each cluster's first trait, then of each one's second, and so on."""
    turns = zip_longest(*(each.traits for each in clusters))
    return list(dict.fromkeys(trait.attribute for turn in turns for trait in turn if trait))
