"""What a user should know about a solution, in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphclust.algorithms.segments.design import Design
from graphclust.algorithms.segments.solution import Solution
from graphclust.mixture.count import CLEAN, HANDFUL, about_as_good, evidence_for
from graphclust.result import Cluster
from graphclust.wording import counted, listing, quoted

NO_STRUCTURE = (
    "The table has no structure: no grouping explains its rows better than chance. "
    "To divide them anyway, ask for a number of clusters."
)
FAINT = (
    "The evidence for {} segments is weak: AIC3 favours them, but they overlap too much for the "
    "bits gained to show it."
)
CONTINUUM = (
    "These segments are levels of one continuous scale, not distinct kinds: no gap lies between "
    "them, and other cuts would do as well."
)
RESPONSE_STYLE = (
    "These segments differ in their use of the rating scale, not in their opinions: some rows keep "
    "to its middle and others to its ends, whatever the question."
)
# A longer list would bury the rest of the remark.
_MAX_LISTED = 8


def on_count(solution: Solution, clusters: Sequence[Cluster], wanted: int | None) -> Iterator[str]:
    if solution.mixture is None:
        yield NO_STRUCTURE
        return
    count = wanted or len(solution.mixture)
    search = solution.search
    if solution.count > 1 and not search.has_structure(solution.count):
        yield (
            f"There is no structure of {count} segments: these explain the rows no better than "
            "chance. Leave the number out to see whether another does."
        )
    elif solution.count > 1 and _rests_on_aic3(solution, wanted):
        yield FAINT.format(count)
    if not wanted and (others := about_as_good(search, solution.count)):
        counts = [each + solution.n_apart for each in others]
        span = f"{min(count, *counts)}-{max(count, *counts)}"
        *first, last = map(str, counts)
        yield (
            f"{' or '.join(filter(None, [', '.join(first), last]))} segments would be about as "
            f"good. To see them side by side, use `graphclust compare` with --clusters {span}."
        )
    if len(clusters) < count:
        yield f"The rows could be told apart into only {counted(len(clusters), 'segment')}."
    finest = max(search.fits, key=search.gain)
    is_clean = evidence_for(search, finest)["entropy"] >= CLEAN
    if solution.count <= HANDFUL < finest and is_clean:
        yield (
            f"These hold many smaller groups: ask for {finest + count - solution.count} clusters "
            "to see them."
        )
    if clusters[-1].answered_little:
        yield (
            "The rows that answered few of the questions are a cluster of their own. The overall "
            "shares leave them out."
        )


def on_design(solution: Solution) -> Iterator[str]:
    design, first = solution.design, solution.first_design
    if design.coding.habits:
        names = sorted(_name(design, column) for column in design.coding.habits.columns)
        yield (
            f"On {len(names):,} rated items, each row's habits of answering were allowed for: how "
            f"high it rates, and how far it reaches towards the ends. To take {listing(names, 2)} "
            'as they are, use --param habits="none".'
        )
    if design.redundancy != first.redundancy:
        repeats = listing(sorted(_repeats(first)), _MAX_LISTED, "; ")
        yield f"No segments stood out without the repeats: {repeats}."
    facts = [*sorted(_repeats(design)), *sorted(set(_routing(design))), *sorted(_rankings(design))]
    facts += _correlations(solution)
    if facts:
        yield f"Counted once: {listing(facts, _MAX_LISTED, '; ')}."


def _rests_on_aic3(solution: Solution, wanted: int | None) -> bool:
    search, count = solution.search, solution.count
    is_past_the_peak = not wanted and count > max(search.fits, key=search.gain)
    return is_past_the_peak or not search.beats_chance(count)


def _repeats(design: Design) -> Iterator[str]:
    for copy, source in design.redundancy.copies.items():
        yield f"{_name(design, copy)} follows from {_name(design, source)}"
    for pair in design.redundancy.pairs:
        yield "{} goes with {}".format(*sorted(_name(design, each) for each in pair))


def _routing(design: Design) -> Iterator[str]:
    filled = defaultdict(list)
    for column, code, gate in design.fillers:
        filled[design.text_of(column, code), gate].append(_name(design, column))
    for (filler, gate), names in filled.items():
        columns = listing(sorted(names), 2)
        yield f"{quoted(filler)} in {columns} follows from {_name(design, gate)}"
    for gate, *follow_ups in design.redundancy.routed:
        columns = listing(sorted(_name(design, each) for each in follow_ups), 2)
        yield f"{columns} depend on {_name(design, gate)}"
    for family in design.families:
        options = sorted(_name(design, each) for each in design.coding.owners[family.ticks])
        for none in family.nones:
            yield f"{_name(design, none)} stands for none of {listing(options, 2)}"


def _rankings(design: Design) -> Iterator[str]:
    for columns in design.rankings:
        yield f"{listing(sorted(_name(design, each) for each in columns), 3)} are one ranking"


def _correlations(solution: Solution) -> Iterator[str]:
    coding = solution.search.fits[solution.count].rows.coding
    related = coding.slots.numeric[coding.correlated]
    if names := sorted(_name(solution.design, each) for each in related):
        yield f"what {listing(names, 3)} have in common"


def _name(design: Design, column: int) -> str:
    variable = design.variables[design.variable_of(column)]
    if column < len(design.variables):
        return quoted(variable.values[0] if variable.has_options else variable.name)
    if column in design.coding.family_columns:
        return f"whether {quoted(variable.name)} has a tick"
    return f"whether {quoted(variable.name)} is {design.text_of(column, 1)}"
