"""Decides from a sample, before the fit, how the model will take each of a table's columns.

Segments explain why columns depend on each other. Left alone, they would explain a copy or a
survey's routing too, and those are often the strongest dependence in a table. So columns that tell
one fact between them are counted once.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from scipy.special import ndtr

from graphclust.algorithms.segments.association import GAP, Associations
from graphclust.algorithms.segments.families import Family, families_of_sets, find_families
from graphclust.algorithms.segments.follow_ups import Filler, find_fillers
from graphclust.algorithms.segments.grids import Choice, find_batteries, find_rankings
from graphclust.algorithms.segments.redundancy import Columns, Redundancy, find_redundancy
from graphclust.algorithms.segments.short_rows import short_below
from graphclust.arrays import Flags, Floats, Ints
from graphclust.mining.links import Links
from graphclust.mixture.coding import Coding
from graphclust.mixture.emissions import Specification
from graphclust.mixture.emissions.ratings import histograms
from graphclust.mixture.habits import Answers, Habits
from graphclust.mixture.slots import Cells, Chunk, Slots
from graphclust.table.rows import Table
from graphclust.table.schema import Attribute
from graphclust.table.weights import counted_rows
from graphclust.wording import number_words

# τ is for categories, so each number is cut into this many ranges for it.
_N_RANGES = 16
# This many columns that agree are likelier to be the marks of clean classes than copies.
_MIN_CLASS_MARKS = 4


@dataclass(frozen=True, eq=False)
class Design:
    """A `Coding`, and the guesses behind it. Columns are numbered as in the coding.

    Attributes
    ----------
    variables, value_slots : for each of the variables' columns, its attribute and values' slots.
    rankings : the groups of columns in which a row never gives one answer twice.
    batteries : those on which rows differ in their habits, whether or not the coding allows for it.
    histograms : of the ratings, if it does.
    most_related : the variables' positions, those that are most strongly related to another first.
    """

    coding: Coding
    variables: Sequence[Attribute]
    value_slots: Sequence[Ints]
    families: Sequence[Family]
    fillers: Sequence[Filler] = ()
    redundancy: Redundancy = Redundancy()  # noqa: RUF009
    rankings: Sequence[Columns] = ()
    batteries: Sequence[Answers] = ()
    histograms: Floats | None = None
    most_related: Sequence[int] = ()

    @classmethod
    def of(cls, table: Table, slots: Slots, chunk: Chunk, *, guess: bool, min_short: float) -> Self:
        """Short rows are a group if they are the share ``min_short`` of the rows, or more."""
        variables = [table.variables[each] for each in slots.positions]
        families = families_of_sets(slots, variables)
        if guess:
            families = find_families(slots, variables, chunk)
        coding = Coding.of(slots, chunk, [each.ticks for each in families])
        design = cls(coding, variables, slots.of_values(table), families)
        pairs = design._associations(chunk)
        if guess:
            fillers = list(find_fillers(pairs, design._is_number, design.text_of))
            design = replace(design, fillers=fillers)._with_short_rows(chunk, pairs, min_short)
            if fillers or design.coding.short_below:
                # Or a gate would pass for a copy of its follow-ups, and its fact would be lost.
                chunk = chunk.take(~design.coding.is_short(chunk))
                pairs = design._associations(chunk)
            design = design._with_redundancy(pairs, counted_rows(table))._with_slopes(chunk, pairs)
            design = replace(design, rankings=list(find_rankings(design._choices(), chunk)))
        unranked = design._choices(but=list(chain(*design.rankings)))
        design = replace(design, batteries=list(find_batteries(unranked, chunk, slots.starts[-1])))
        order = _strongest_first(pairs, np.arange(len(variables)))
        return replace(design, most_related=slots.positions[order].tolist())

    def with_habits(self, chunk: Chunk) -> Self:
        """The design in which each row has its own level and reach on the batteries."""
        habits = Habits.of(self.batteries, chunk)
        found = histograms(habits.ratings(chunk.cells), chunk.weights)
        return replace(self, coding=replace(self.coding, habits=habits), histograms=found)

    def may_hide_groups(self) -> bool:
        """Whether so many columns are counted as one that they may be the marks of clean groups."""
        redundancy, facts = self.redundancy, self.redundancy.originals(self.coding.n_discrete)
        groups = [*redundancy.routed, *redundancy.pairs]
        groups += [(each.column, each.gate) for each in self.fillers]
        groups += [tuple(self.coding.owners[each.ticks]) for each in self.families]
        for group in groups:
            facts[np.isin(facts, facts[list(group)])] = group[0]
        n_varied = sum(len(each.values) > 1 or each.is_set for each in self.variables)
        # Routing alone hides nothing, however many columns it spans.
        repeated = [*redundancy.copies, *(pair[0] for pair in redundancy.pairs)]
        n_repeats, sizes = (np.bincount(x, minlength=len(facts)) for x in (facts[repeated], facts))
        is_most_of_table = (n_repeats > 0) & (2 * sizes > n_varied)
        return bool(np.any(is_most_of_table | (n_repeats > 1) & (sizes >= _MIN_CLASS_MARKS)))

    def with_repeats_counted(self) -> Self:
        return replace(self, redundancy=Redundancy(), fillers=())

    @cached_property
    def spec(self) -> Specification:
        coding = self.coding
        powers = self.redundancy.powers(coding.n_discrete)
        powers[[none for family in self.families for none in family.nones]] = 0
        for battery in self.batteries if coding.habits else ():
            # A row's ratings add up to nothing, so one of them is no news.
            powers[battery.columns] *= 1 - 1 / battery.n_items
        powers = np.append(powers, powers[coding.scored])
        powers[coding.scored] = 0
        on_scale = np.zeros(coding.n_slots, dtype=bool)
        for variable, slots in zip(self.variables, self.value_slots, strict=True):
            if variable.is_ordered:
                # Rare values that share a slot have no one place.
                is_alone = np.bincount(slots - slots.min())[slots - slots.min()] == 1
                on_scale[slots] = is_alone & variable.on_scale
        ranked = list(chain(*self.rankings))
        return Specification(self._is_observed, on_scale, powers, ranked, self.histograms)

    def counts_any(self, links: Links) -> bool:
        """Whether some link joins two values that are neither fillers nor in a copy."""
        coding = self.coding
        is_copy = np.isin(coding.owners[: coding.n_slots], list(self.redundancy.copies))
        by_vertex = [self.value_slots[at] for at in np.argsort(coding.slots.positions)]
        is_counted = (self._is_observed & ~is_copy)[np.concatenate(by_vertex)]
        return bool(np.any(is_counted[links.source] & is_counted[links.target]))

    def variable_of(self, column: int) -> int:
        """The column of the variable that a discrete column is, or is derived from."""
        if column < len(self.variables):
            return column
        coding = self.coding
        firsts = [coding.owners[family.ticks[0]] for family in self.families]
        return int([*coding.slots.numeric[coding.spiked], *firsts][column - len(self.variables)])

    def facts_and_fillers(self) -> tuple[dict[int, int], dict[int, list[int]]]:
        """By variable: the one that stands for its fact, and the codes of its fillers."""
        positions = self.coding.slots.positions.tolist()
        originals = self.redundancy.originals(self.coding.n_discrete)[: len(positions)]
        fillers: dict[int, list[int]] = {}
        for column, code, _ in self.fillers:
            fillers.setdefault(positions[column], []).extend(self._values_of(column, code))
        standing = (positions[self.variable_of(each)] for each in originals)
        return dict(zip(positions, standing, strict=True)), fillers

    def text_of(self, column: int, code: int) -> str:
        """An answer as the table spells it. One that it has no word for gets a text of its own."""
        if column in self.coding.spike_columns and code:
            return number_words(
                self.coding.spikes[self.coding.spiked[column - len(self.variables)]]
            )
        if column >= len(self.variables) or self.variables[column].ranges:
            return f"{column} {code}"
        values = self.variables[column].values
        return "".join(values[at] for at in self._values_of(column, code)[:1])

    def _slot_of(self, column: int, code: int) -> int:
        """Codes count a column's answers from 0, as `Associations` does."""
        return int(self.coding.starts[column]) + (not self.variables[column].is_set) + code

    def _values_of(self, column: int, code: int) -> list[int]:
        return np.flatnonzero(self.value_slots[column] == self._slot_of(column, code)).tolist()

    @cached_property
    def _is_observed(self) -> Flags:
        coding = self.coding
        is_observed = np.ones(coding.n_slots, dtype=bool)
        # An option that is not ticked is an answer.
        is_observed[coding.slots.starts[:-1]] = [each.is_set for each in self.variables]
        is_observed[coding.starts[coding.spike_columns]] = False
        is_observed[[self._slot_of(each.column, each.code) for each in self.fillers]] = False
        if coding.short_below:
            is_observed[-2:] = False
        return is_observed

    @property
    def _is_number(self) -> Flags:
        return np.isin(np.arange(self.coding.n_discrete), self.coding.slots.numeric)

    def _choices(self, but: Collection[int] = ()) -> list[Choice]:
        """The columns that count, and that are a choice among three or more answers."""
        spec = self.spec
        return [
            Choice(column, variable, slots, spec.is_observed[slots])
            for column, (variable, slots) in enumerate(
                zip(self.variables, self.value_slots, strict=True)
            )
            if spec.powers[column] and len(slots) > 2 and column not in but
        ]

    def _associations(self, chunk: Chunk) -> Associations:
        coding, cells = self.coding, self.coding.cells(chunk)
        has_blank = ~self._is_observed[coding.starts[: coding.n_discrete]]
        firsts = (coding.starts[: coding.n_discrete] + has_blank).astype(np.int32)
        answers: Cells = np.where(self._is_observed[cells], cells - firsts, GAP).T.copy()
        ranges = np.minimum(ndtr(coding.scores_of(chunk)) * _N_RANGES, _N_RANGES - 1)
        answers[coding.slots.numeric] = np.nan_to_num(ranges, nan=GAP).T
        for family, column in zip(self.families, coding.family_columns, strict=True):
            answers[np.ix_(coding.owners[family.ticks], answers[column] == 0)] = GAP
            answers[family.nones] = GAP
        return Associations(answers, chunk.weights)

    def _with_short_rows(self, chunk: Chunk, pairs: Associations, min_share: float) -> Self:
        """A set is one question, which a row has answered if it ticks anything."""
        coding = self.coding
        is_question = np.zeros(coding.n_discrete, dtype=bool)
        is_question[: len(self.variables)] = [not each.is_set for each in self.variables]
        is_answer = self._is_observed & is_question[coding.owners[: coding.n_slots]]
        strengths = pairs.strongest.copy()
        for family, column in zip(self.families, coding.family_columns, strict=True):
            if self.variables[coding.owners[family.ticks[0]]].is_set:
                nones = coding.starts[np.array(family.nones, dtype=np.int64) + 1] - 1
                is_answer[[coding.starts[column] + 1, *nones]] = True
                strengths[column] = strengths[coding.owners[family.ticks]].max()
        below = short_below(is_answer[coding.cells(chunk)], chunk.weights, strengths, min_share)
        coding = replace(coding, known_slots=np.flatnonzero(is_answer), short_below=below)
        return replace(self, coding=coding)

    def _with_redundancy(self, pairs: Associations, n_rows: float) -> Self:
        options = self.coding.owners[self.coding.ticks].tolist()
        found = find_redundancy(pairs, self._is_number, options, self.text_of, n_rows)
        return replace(self, redundancy=found)

    def _with_slopes(self, chunk: Chunk, pairs: Associations) -> Self:
        """The most closely related numbers come first, so they predict the rest."""
        counted = np.flatnonzero(self.spec.powers[self.coding.n_discrete :])
        order = _strongest_first(pairs, self.coding.slots.numeric[counted])
        return replace(self, coding=self.coding.regressing(counted[order], chunk))


def _strongest_first(pairs: Associations, columns: Ints) -> Ints:
    # Rounded, so that the order does not hang on a sum's last bits.
    return np.argsort(-pairs.strongest[columns].round(6), kind="stable")
