"""Decides, from a sample, how the model will take each of a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr

from graphclust.algorithms.segments.association import GAP, Associations
from graphclust.algorithms.segments.families import Family, find_families
from graphclust.algorithms.segments.follow_ups import Filler, find_fillers
from graphclust.algorithms.segments.redundancy import Ties, find_ties
from graphclust.algorithms.segments.short_rows import few_answers
from graphclust.arrays import Flags, Ints
from graphclust.mixture.coding import Coding
from graphclust.mixture.emissions import Roles
from graphclust.mixture.scores import N_KNOTS, curves_of
from graphclust.mixture.slopes import MAX_REGRESSED, covariance
from graphclust.mixture.slots import Block, Cells, Slots
from graphclust.table.rows import Table
from graphclust.table.schema import Attribute
from graphclust.table.weights import counted_rows
from graphclust.wording import number_words

# Dependence is measured with each number cut into so many ranges.
_RANGES = 16
# So many columns that tell one fact may be all the structure that there is.
_MANY_TIED = 4


@dataclass(frozen=True, eq=False)
class Design:
    """A `Coding`, and the reasons behind it. Columns are numbered as in the coding.

    Attributes
    ----------
    variables, value_slots : for each of the variables' columns, its attribute and values' slots.
    most_related : the variables' positions, those that are most strongly related to another first.
    """

    coding: Coding
    variables: Sequence[Attribute]
    value_slots: Sequence[Ints]
    families: Sequence[Family]
    fillers: Sequence[Filler] = ()
    ties: Ties = Ties()  # noqa: RUF009
    most_related: Sequence[int] = ()

    @classmethod
    def of(cls, table: Table, slots: Slots, block: Block, least_short: float) -> Self:
        """``least_short`` is the share of the rows that short ones need, to be a group."""
        variables = [table.variables[each] for each in slots.positions]
        families = find_families(slots, variables, block)
        design = cls(_coding(slots, families, block), variables, slots.of_values(table), families)
        pairs = design._associations(block)
        design = replace(design, fillers=find_fillers(pairs, design._is_number, design.text_of))
        design = replace(design, coding=design._with_short_rows(block, pairs, least_short))
        if design.fillers or design.coding.few_answers:
            block = block.take(~design.coding.is_short(block))
            pairs = design._associations(block)
        order = np.argsort(-pairs.strongest[: len(variables)].round(6), kind="stable")
        options = design.coding.owners[design.coding.ticks].tolist()
        ties = find_ties(pairs, design._is_number, options, design.text_of, counted_rows(table))
        design = replace(design, ties=ties, most_related=slots.positions[order].tolist())
        return replace(design, coding=design._with_regression(block, pairs))

    def may_hide_groups(self) -> bool:
        """Whether so many columns are counted as one that they may be the marks of clean groups."""
        ties, facts = self.ties, self.ties.facts(self.coding.n_discrete)
        groups = [*ties.routed, *ties.pairs, *((each.column, each.gate) for each in self.fillers)]
        groups += [tuple(self.coding.owners[each.ticks]) for each in self.families]
        for group in groups:
            facts[np.isin(facts, facts[list(group)])] = group[0]
        n_varied = sum(len(each.values) > 1 or each.is_set for each in self.variables)
        # Routing alone hides nothing, however many columns it spans.
        n_ties = np.bincount(
            facts[[*ties.repeats, *(pair[0] for pair in ties.pairs)]], minlength=len(facts)
        )
        sizes = np.bincount(facts, minlength=len(facts))
        return bool(
            np.any((n_ties > 0) & (2 * sizes > n_varied) | (n_ties > 1) & (sizes >= _MANY_TIED))
        )

    def without_ties(self) -> Self:
        return replace(self, ties=Ties(), fillers=())

    @cached_property
    def roles(self) -> Roles:
        coding = self.coding
        emphasis = self.ties.emphasis(coding.n_discrete)
        emphasis[[none for family in self.families for none in family.nones]] = 0
        emphasis = np.append(emphasis, emphasis[coding.slots.numeric])
        emphasis[coding.slots.numeric] = 0
        on_scale = np.zeros(coding.n_slots, dtype=bool)
        for variable, slots in zip(self.variables, self.value_slots, strict=True):
            if variable.is_ordered:
                # Rare values that share a slot have no one place.
                is_alone = np.bincount(slots - slots.min())[slots - slots.min()] == 1
                on_scale[slots] = is_alone & variable.on_scale
        return Roles(self._is_answer, on_scale, emphasis)

    def variable_of(self, column: int) -> int:
        """The column of the variable that a discrete column is, or is derived from."""
        if column < len(self.variables):
            return column
        coding = self.coding
        firsts = [coding.owners[family.ticks[0]] for family in self.families]
        return int([*coding.slots.numeric[coding.spiked], *firsts][column - len(self.variables)])

    def vertex_slots(self) -> Ints:
        """Each vertex's slot, or -1 if it is not counted."""
        is_counted = self._is_answer.copy()
        is_counted[np.isin(self.coding.owners[: len(is_counted)], list(self.ties.repeats))] = False
        slots = np.concatenate(
            [self.value_slots[at] for at in np.argsort(self.coding.slots.positions)]
        )
        return np.where(is_counted[slots], slots, -1)

    def facts_and_fillers(self) -> tuple[dict[int, int], dict[int, list[int]]]:
        """By variable: the one that stands for its fact, and the codes of its fillers."""
        positions = self.coding.slots.positions.tolist()
        facts = self.ties.facts(self.coding.n_discrete)[: len(positions)]
        fillers: dict[int, list[int]] = {}
        for filler, slot in zip(self.fillers, self._gap_slots(), strict=True):
            codes = np.flatnonzero(self.value_slots[filler.column] == slot).tolist()
            fillers.setdefault(positions[filler.column], []).extend(codes)
        standing = (positions[self.variable_of(each)] for each in facts)
        return dict(zip(positions, standing, strict=True)), fillers

    def _gap_slots(self) -> list[int]:
        return [self._first_answer(each.column) + each.code for each in self.fillers]

    @cached_property
    def _is_answer(self) -> Flags:
        coding = self.coding
        is_answer = np.ones(coding.n_slots, dtype=bool)
        # An option that is not ticked is an answer.
        is_answer[coding.slots.starts[:-1]] = [each.is_set for each in self.variables]
        is_answer[coding.starts[coding.spike_columns]] = False
        is_answer[self._gap_slots()] = False
        if coding.few_answers:
            is_answer[-2:] = False
        return is_answer

    @property
    def _is_number(self) -> Flags:
        return np.isin(np.arange(self.coding.n_discrete), self.coding.slots.numeric)

    def _first_answer(self, column: int) -> int:
        return int(self.coding.starts[column]) + (not self.variables[column].is_set)

    def text_of(self, column: int, code: int) -> str:
        """An answer as the table spells it. One that it has no word for gets a text of its own."""
        if column in self.coding.spike_columns and code:
            return number_words(
                self.coding.spikes[self.coding.spiked[column - len(self.variables)]]
            )
        if column >= len(self.variables) or self.variables[column].ranges:
            return f"{column} {code}"
        places = np.flatnonzero(self.value_slots[column] == self._first_answer(column) + code)
        return "".join(self.variables[column].values[at] for at in places[:1])

    def _associations(self, block: Block) -> Associations:
        coding, cells = self.coding, self.coding.cells(block)
        has_blank = ~self._is_answer[coding.starts[: coding.n_discrete]]
        firsts = (coding.starts[: coding.n_discrete] + has_blank).astype(np.int32)
        answers: Cells = np.where(self._is_answer[cells], cells - firsts, GAP).T.copy()
        ranges = np.minimum(ndtr(coding.scores_of(block)) * _RANGES, _RANGES - 1)
        answers[coding.slots.numeric] = np.nan_to_num(ranges, nan=GAP).T
        for family, column in zip(self.families, coding.family_columns, strict=True):
            answers[np.ix_(coding.owners[family.ticks], answers[column] == 0)] = GAP
            answers[family.nones] = GAP
        return Associations(answers, block.weights)

    def _with_short_rows(self, block: Block, pairs: Associations, least_share: float) -> Coding:
        coding = self.coding
        is_question = np.zeros(coding.n_discrete, dtype=bool)
        is_question[: len(self.variables)] = [not each.is_set for each in self.variables]
        is_answer = self._is_answer & is_question[coding.owners[: coding.n_slots]]
        ties = pairs.strongest.copy()
        for family, column in zip(self.families, coding.family_columns, strict=True):
            if self.variables[coding.owners[family.ticks[0]]].is_set:
                nones = coding.starts[np.array(family.nones, dtype=np.int64) + 1] - 1
                is_answer[[coding.starts[column] + 1, *nones]] = True
                ties[column] = ties[coding.owners[family.ticks]].max()
        few = few_answers(is_answer[coding.cells(block)], block.weights, ties, least_share)
        return replace(coding, answers=np.flatnonzero(is_answer), few_answers=few)

    def _with_regression(self, block: Block, pairs: Associations) -> Coding:
        coding = self.coding
        counted = np.flatnonzero(self.roles.emphasis[coding.n_discrete :])
        if len(counted) < 2:
            return coding
        # The most closely related come first, so they predict the rest.
        strongest = pairs.strongest[coding.slots.numeric[counted]].round(6)
        regressed = counted[np.argsort(-strongest, kind="stable")[:MAX_REGRESSED]]
        scores = np.nan_to_num(coding.scores_of(block)[:, regressed])
        overall = covariance(scores, block.weights[:, None], coding.floors[regressed])
        precision, slopes = np.linalg.inv(overall).astype(np.float64), np.zeros_like(overall)
        return replace(coding, regressed=regressed, precision=precision, slopes=slopes)


def _coding(slots: Slots, families: Sequence[Family], block: Block) -> Coding:
    curves = curves_of(block.numbers, block.weights)
    none = np.zeros(0, dtype=np.int64)
    return Coding(
        slots,
        spikes=np.array([each.spike for each in curves]),
        knots=np.array([each.knots for each in curves]).reshape(-1, N_KNOTS),
        scores=np.array([each.scores for each in curves]).reshape(-1, N_KNOTS),
        floors=np.array([each.floor for each in curves]),
        ticks=np.concatenate([none, *(each.ticks for each in families)]),
        families=np.repeat(np.arange(len(families)), [len(each.ticks) for each in families]),
        answers=none,
        few_answers=0.0,
        regressed=none,
        precision=np.zeros((0, 0)),
        slopes=np.zeros((0, 0)),
    )
