"""What a page, slides or a workbook may show. All are passed on, so they share one rule."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from graphclust.progress import notice
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.guesses.personal import identifies_people, is_contact
from graphclust.reading.raw import raw_column
from graphclust.result import Cluster, Run, Trait
from graphclust.result.groups import Groups
from graphclust.result.profile import Line, Question
from graphclust.result.runs import Overall
from graphclust.table.cells import plain
from graphclust.table.columns import MISSING, Codes, Column
from graphclust.table.conditions import conditions_of, is_condition
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, value_key
from graphclust.wording import ANYTHING_BUT, listing, not_ticked, quoted

# The rows that must share a value, or a cluster, for it to be named.
MIN_ROWS = 2
# The rows that must answer a question for their shares to be shown, and for their mean or range.
MIN_ROWS_FOR_SHARES = 5
MIN_ROWS_FOR_NUMBERS = 10
WITHHELD = "(withheld)"
_RANGE_WITHHELD = "(a range of few rows)"


class Disclosure:
    """A run without what would give a person away. ``table`` is None if the rows stayed on Dask.

    Attributes
    ----------
    personal : the names of the columns that identify people. None of their values is shown.
    named : for each described column, the values that may be shown.
    names_blocks : whether the run's clusters are blocks, and ``may_name_blocks``. Their members and
        things are then shown, as they are the finding.
    """

    def __init__(self, run: Run, table: EncodedTable | None, may_name_blocks: bool = False) -> None:
        self._run, self._table = run, table
        self._whole = {each.name: each for each in (table or run).schema}
        self.names_blocks = may_name_blocks and run.presentation.cards == "blocks"
        described = [a for a in run.schema if a.is_described and not self._has_things(a)]
        self.personal = [a.name for a in described if identifies_people(self._whole[a.name])]
        self.named = {each.name: self._shared_values(each) for each in described}

    def _has_things(self, attribute: Attribute) -> bool:
        """Whether its values are shown on the blocks that share them, and nowhere else."""
        if not (self.names_blocks and attribute.is_feature):
            return False
        return len(attribute.values) > FEW_VALUES or identifies_people(attribute)

    def announce(self) -> None:
        if self.names_blocks and self._run.clusters:
            notice("This names the blocks' members and what they share. Pass it on with care.")
        if self.personal:
            names = listing(list(map(quoted, self.personal)), 5)
            notice(
                f"Withheld the values of {names}, which may identify people. "
                "A --codebook can say that a column is not personal."
            )

    def clusters(self, clusters: Sequence[Cluster]) -> tuple[Cluster, ...]:
        """Those of more than one row, without the values that are withheld."""
        return tuple(self._cluster(each) for each in clusters if each.support >= MIN_ROWS)

    def questions(self, found: Sequence[Question], groups: Groups) -> list[Question]:
        """Those that may be shown, without the answers that may not. A hidden figure is NaN."""
        shown = self.named.keys() - self.personal
        return [self._question(each, groups) for each in found if each.attribute.name in shown]

    def _question(self, question: Question, groups: Groups) -> Question:
        named = self.named[question.attribute.name]
        is_named = np.array([value in named for value in question.values], bool)
        has_shares = question.bases >= MIN_ROWS_FOR_SHARES
        has_numbers = _may_show_numbers(question, groups.is_in_base)

        def shown(line: Line) -> Line:
            is_shown = has_shares if line.is_share else has_numbers
            figures = np.where(is_shown, line.figures, np.nan)
            return line._replace(figures=figures, marks=line.marks * is_shown)

        return replace(
            question,
            steps=tuple(each if each in self._all_named else WITHHELD for each in question.steps),
            values=tuple(compress(question.values, is_named)),
            rows=question.rows[:, is_named],
            shares=np.where(has_shares[:, None], question.shares, np.nan)[:, is_named],
            marks=(question.marks * has_shares[:, None])[:, is_named],
            averages=tuple(map(shown, question.averages)),
            spans=tuple(shown(each) for each in question.spans if named.issuperset(each.values)),
            n_withheld=int(np.count_nonzero(question.rows[0, ~is_named])),
        )

    @cached_property
    def _all_named(self) -> set[str]:
        """A step of a battery may be named if any of its items shows it."""
        return set().union(*self.named.values())

    @cached_property
    def remark(self) -> str:
        remark = self._run.remark
        for name, values in self._withheld.items() if "'" in remark or '"' in remark else ():
            for value in values - {name}:
                remark = remark.replace(quoted(value), WITHHELD)
        return remark

    @cached_property
    def basis(self) -> str:
        """The run's basis in words."""
        run = self._run
        where = {
            key: tuple(WITHHELD if self._is_secret(each) else each for each in values)
            for key, values in run.basis.where.items()
        }
        return replace(run, basis=replace(run.basis, where=where)).basis_in_words

    @cached_property
    def outcome(self) -> Overall | None:
        """The run's outcome, whose condition may name a value that is withheld."""
        overall, typed = self._run.outcome, filter(is_condition, self._run.basis.outcome)
        for value in filter(self._is_secret, chain(*conditions_of(list(typed)).values())):
            overall = overall and replace(overall, words=overall.words.replace(value, WITHHELD))
        return overall

    def _is_secret(self, value: str) -> bool:
        """A value that a condition names is judged in the whole data set."""
        return value_key(value, True) in self._secrets

    @cached_property
    def _secrets(self) -> set[str]:
        return {
            value_key(value, True)
            for attribute in self._whole.values()
            for value in set(attribute.values) - self._shared_values(attribute)
        }

    def _shared_values(self, attribute: Attribute) -> set[str]:
        """The values that more than one row, and more than one person, holds."""
        if attribute.name in self.personal:
            return set()
        counted = zip(attribute.values, attribute.supports, strict=True)
        values = {value for value, rows in counted if rows >= MIN_ROWS and not is_contact(value)}
        for column in (self._columns[attribute.name],) if self._people else ():
            rows, codes = column.held_values()
            for people in self._people:
                is_shared = _held_by_several(people[rows], codes, len(column.attribute.values))
                values -= {column.attribute.values[at] for at in np.flatnonzero(~is_shared)}
        return values

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {each.attribute.name: each for each in self._table.columns} if self._table else {}

    @cached_property
    def _people(self) -> list[Codes]:
        """For each column that names people with several rows each, the person of every row."""
        found = (
            each.codes
            if each.attribute.values and each.attribute.role != "key"
            else raw_column("", plain(each.own_cells())).codes
            for each in self._columns.values()
            if each.attribute.role == "id" or identifies_people(each.attribute)
        )
        return [codes for codes in found if FEW_VALUES <= codes.max() < len(codes) - 1]

    @cached_property
    def _withheld(self) -> dict[str, set[str]]:
        named = (each for each in self._run.attributes if each.name in self.named)
        return {each.name: set(each.values) - self.named[each.name] for each in named}

    def _cluster(self, cluster: Cluster) -> Cluster:
        if overall := self._run.outcome:
            least = MIN_ROWS_FOR_SHARES if overall.is_rate else MIN_ROWS_FOR_NUMBERS
            if cluster.outcome_rows < least:
                cluster = replace(cluster, outcome=None, outcome_interval=None)
        if self.names_blocks:
            return cluster
        cluster = replace(cluster, members=())
        traits = tuple(self._trait(each, cluster.support) for each in cluster.traits)
        return cluster if traits == cluster.traits else replace(cluster, traits=traits, formula="")

    def _trait(self, trait: Trait, support: int) -> Trait:
        named, withheld = self.named[trait.attribute], self._withheld[trait.attribute]
        if trait.unheld:
            held = self._trait(replace(trait, values=trait.held, unheld=()), support)
            unheld = tuple(filter(named.__contains__, trait.unheld))
            is_whole = (held.values, unheld) == (trait.held, trait.unheld)
            return trait if is_whole else replace(held, values=held.values + unheld, unheld=unheld)
        if trait.phrase.removeprefix(not_ticked("")) in withheld and not trait.values:
            return replace(trait, phrase=not_ticked(WITHHELD))
        kept = tuple(value for value in trait.values if value not in withheld)
        if trait.phrase.startswith(ANYTHING_BUT):
            # Such a phrase names the values that the trait does not have.
            if withheld.issubset(trait.values):
                return replace(trait, values=kept)
            others = [*sorted(named.difference(kept)), WITHHELD]
            return replace(trait, values=kept, phrase=ANYTHING_BUT + " or ".join(others))
        if trait.attribute in self.personal and trait.values:
            return replace(trait, values=(WITHHELD,), phrase="")
        # The numeric algorithms make ranges of their own, from the ends of a cluster's rows.
        if (
            not named.issuperset(kept)
            and round(trait.share * min(trait.base or support, support)) < MIN_ROWS_FOR_NUMBERS
        ):
            return replace(trait, values=(_RANGE_WITHHELD,), phrase="")
        if kept == trait.values:
            return trait
        # A phrase such as "3 or more" names none of the rare values that it takes in.
        is_span = trait.phrase and self._whole[trait.attribute].is_ordered
        if is_span and not any(each in trait.phrase for each in withheld):
            return replace(trait, values=kept)
        return replace(trait, values=(*kept, WITHHELD), phrase="")


def _may_show_numbers(question: Question, is_in_base: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether all rows, and then each cluster, have enough numbers for a mean to be shown.

    Everyone's mean is withheld where taking the clusters' away from it would leave few rows.
    """
    has_number = ~np.isin(question.values, question.attribute.off_scale)
    everyone, *clusters = question.rows[:, has_number].sum(axis=1)
    is_shown = np.array(clusters) >= MIN_ROWS_FOR_NUMBERS
    n_others = everyone - np.sum(clusters, where=is_shown & is_in_base)
    is_safe = everyone >= MIN_ROWS_FOR_NUMBERS and not 0 < n_others < MIN_ROWS_FOR_NUMBERS
    return np.append(is_safe, is_shown)


def _held_by_several(people: Codes, codes: Codes, n_values: int) -> NDArray[np.bool_]:
    """Which values have more than one holder. A row without a person is someone else."""
    holders = np.zeros(n_values, people.dtype)
    holders[codes] = people
    is_another = (people != holders[codes]) | (people == MISSING)
    return np.bincount(codes[is_another], minlength=n_values) > 0
