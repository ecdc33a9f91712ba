"""What a table's columns are, apart from its rows.

A column has a scale, which says what it holds, and a role, which says what it is for. Algorithms
see variables: one for each feature, and for a set one yes/no variable for each option.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import LimitError
from graphclust.table.codebook import Role, Scale
from graphclust.table.limits import MAX_COLUMNS
from graphclust.table.options import ReadOptions
from graphclust.table.ranges import Range, joined_bands
from graphclust.wording import in_words, quoted

# A word processor's quotes and dashes, and full-width letters. NFKC would also make 10² of 102.
_LOOK_ALIKES = str.maketrans("\u2018’“”–—", "''\"\"--") | {
    0xFF00 + at: 0x20 + at for at in range(1, 95)
}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# So many options that a single row holds are rare answers, and are treated as any other.
FEW_ONE_OFFS = 20
# Below this many texts, Python is done before Arrow has compiled a pattern.
_MANY_TEXTS = 200

Texts: TypeAlias = "Sequence[str] | pa.Array"


@dataclass(frozen=True)
class TickBox:
    """One of a question's tick-box columns. A row has ``option`` where its cell is ``tick``."""

    name: str
    header: str
    option: str
    tick: str


@dataclass(frozen=True)
class Attribute:
    """One column: enough to encode new rows in the same way.

    Attributes
    ----------
    values : its categories, periods, options, or the names of its ranges. On an ordered scale they
        are in that order. None is unused, and a text column has none.
    supports : the rows that hold each value.
    ranges : for a numeric column, each value's bounds.
    ignores_case : whether spellings that differ in letter case are one value.
    notation : the decimal mark or the order of dates, which settles a new cell such as ``1,234``.
    period : what dates are grouped by, if they are.
    unit : what follows each number in the cells of a numeric column, such as ``kg``.
    separator : what stands between a set's options in a cell of text. A tick box has none.
    header : the file's own header, such as ``Q1``, where the name is the question.
    missing : the cells that stand for no answer in this column, such as NA or 999.
    recodes : pairs of a spelling and the value that a codebook reads it as.
    off_scale : on an ordered scale, the values that are neither high nor low.
    is_personal : whether it identifies people, if a codebook has overruled the guess.
    why : the reasons for its scale and its role, in sentences.
    boxes : for a set that the file has as tick-box columns, those columns.
    """

    name: str
    scale: Scale
    role: Role = "feature"
    values: tuple[str, ...] = ()
    supports: tuple[int, ...] = ()
    ranges: tuple[Range, ...] = ()
    ignores_case: bool = False
    notation: str = field(default="", compare=False)
    period: str = ""
    unit: str = ""
    separator: str = ""
    header: str = ""
    missing: tuple[str, ...] = field(default=(), compare=False)
    recodes: tuple[tuple[str, str], ...] = ()
    off_scale: tuple[str, ...] = ()
    is_personal: bool | None = None
    why: str = field(default="", compare=False)
    boxes: tuple[TickBox, ...] = ()

    @property
    def in_file(self) -> tuple["Attribute | TickBox", ...]:
        """The file's columns that make it up."""
        return self.boxes or (self,)

    @property
    def kind(self) -> str:
        """Scale and role in one word: categorical, numeric, label, id or aside."""
        if self.role in ("feature", "profile", "key"):
            return "numeric" if self.scale == "numeric" else "categorical"
        return "aside" if self.role in ("ignored", "weight") else self.role

    @property
    def is_feature(self) -> bool:
        return self.role == "feature"

    @property
    def is_ordered(self) -> bool:
        return self.scale in ("ordinal", "numeric", "date")

    @property
    def on_scale(self) -> NDArray[np.bool_]:
        """Which values have a place in its order."""
        off_scale = set(self.off_scale)
        return np.array([self.is_ordered and each not in off_scale for each in self.values], bool)

    @property
    def is_described(self) -> bool:
        """Whether its values may leave the store without the rows: in a profile or a report."""
        return self.role in ("feature", "profile", "key", "label") and bool(self.values)

    @property
    def is_measured(self) -> bool:
        """Whether it is described, and holds numbers that have a mean."""
        steps = list(compress(self.values, self.on_scale)) if self.scale == "ordinal" else []
        is_counted = bool(steps) and all(map(_NUMBER.fullmatch, steps))
        return (
            self.is_described and self.role != "label" and (is_counted or self.scale == "numeric")
        )

    @property
    def levels(self) -> NDArray[np.float64]:
        """Each value as a number, and NaN if it is off the scale. A word is a `ValueError`."""
        off_scale = set(self.off_scale)
        return np.array(["nan" if v in off_scale else v for v in self.values], dtype=np.float64)

    @property
    def supports_by_value(self) -> dict[str, int]:
        return dict(zip(self.values, self.supports, strict=True))

    @property
    def is_set(self) -> bool:
        """Whether a row that lacks a value has answered "no", rather than left a gap."""
        return self.scale == "set"

    @property
    def has_options(self) -> bool:
        """Whether it is a set, or an option of one, that is more than a lone tick box."""
        return bool(self.separator or self.boxes)

    @cached_property
    def one_offs(self) -> NDArray[np.bool_]:
        """Which options a single row holds, if many are such: each one's own card, or address."""
        is_one_off = np.array(self.supports[: len(self.values)], np.int64) == 1
        return is_one_off & (bool(self.separator) and is_one_off.sum() > FEW_ONE_OFFS)

    @property
    def n_variables(self) -> int:
        return len(self.values) if self.is_set else 1

    @property
    def variables(self) -> tuple["Attribute", ...]:
        """Itself or, for a set, a set of one for each option."""
        if not self.is_set:
            return (self,)
        if len(self.values) > MAX_COLUMNS:
            raise LimitError(
                f"This needs a variable for each of the {len(self.values):,} options of "
                f"{quoted(self.name)}, and the limit is {MAX_COLUMNS:,}. Use a run of Segments or "
                "Patterns, which keep the commonest, or one without that column."
            )
        options = zip(self.values, self.supports, strict=True)
        return tuple(replace(self, values=(each,), supports=(n,)) for each, n in options)

    def codes_of(self, spellings: Texts, unknown: int) -> list[int]:
        """The place of each spelling among the values."""
        return self._places(value_keys(spellings, self.ignores_case), unknown).tolist()

    def codes_of_cells(self, spellings: Texts, unknown: int) -> NDArray[np.int32]:
        """`codes_of` what each spelling is read as."""
        keys = value_keys(spellings, self.ignores_case)
        if self.recodes:
            sources, targets = zip(*self.recodes[::-1], strict=True)
            recoded = pc.index_in(keys, value_keys(sources, self.ignores_case))
            keys = pc.coalesce(value_keys(targets, self.ignores_case).take(recoded), keys)
        return self._places(keys, unknown)

    def _places(self, keys: pa.Array, unknown: int) -> NDArray[np.int32]:
        return np.array(
            pc.index_in(keys, value_keys(self.values, self.ignores_case)).fill_null(unknown)
        )

    def because(self, reason: str) -> "Attribute":
        return replace(
            self, why=f"{self.why} {reason}".strip() if reason not in self.why else self.why
        )

    def span_words(self, codes: Sequence[int] | NDArray[np.integer]) -> str:
        """Adjacent ranges, dates or steps as one phrase. Empty where a list reads as well."""
        steps = np.flatnonzero(self.on_scale).tolist() if self.is_ordered and len(codes) > 1 else []
        span = [code for code in steps if min(codes) <= code <= max(codes)]
        if not span or span != sorted(codes):
            return ""
        if self.ranges:
            ranges = [self.ranges[code] for code in span]
            is_joined = all(one.high == other.low for one, other in pairwise(ranges))
            return ranges[0].words_through(ranges[-1]) if is_joined else ""
        values = [self.values[code] for code in span]
        if all(map(_NUMBER.fullmatch, values)) and self.scale == "ordinal":
            return ""
        if self.scale == "ordinal" and (
            joined := joined_bands(values, span[0] == steps[0], span[-1] == steps[-1])
        ):
            return joined
        return f"{values[0]} to {values[-1]}" if len(span) > 2 else ""

    def words_for(self, values: Sequence[str]) -> str:
        """Some of its values, as one phrase if they are adjacent."""
        return self.span_words([*map(self.values.index, values)]) or in_words(tuple(values))

    def counted(self, supports: NDArray[np.integer]) -> "Attribute":
        """The attribute of other rows, without the values that none of them holds."""
        kept = np.flatnonzero(supports).tolist()
        return replace(
            self,
            values=tuple(self.values[code] for code in kept),
            supports=tuple(supports[kept].tolist()),
            ranges=tuple(self.ranges[code] for code in kept) if self.ranges else (),
            role="profile" if self.is_feature and not kept else self.role,
        )


@dataclass(eq=False, repr=False)
class Outline:
    """A table's columns and size. It is all that a store keeps of rows that stayed on Dask.

    The variables' values, one variable after another, are the vertices of the k-partite graph:
    value ``v`` of variable ``i`` is vertex ``offsets[i] + v``.
    """

    schema: tuple[Attribute, ...]
    n_rows: int
    options: ReadOptions

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_rows:,} rows, {len(self.schema):,} columns>"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.schema)

    @property
    def headers(self) -> tuple[str, ...]:
        """The file's own columns, by their headers."""
        return tuple(each.header or each.name for whole in self.schema for each in whole.in_file)

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """The features."""
        return tuple(attribute for attribute in self.schema if attribute.is_feature)

    @cached_property
    def variables(self) -> tuple[Attribute, ...]:
        return variables_of(self.attributes)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """How many values each variable has."""
        return np.array([len(variable.values) for variable in self.variables], dtype=np.int64)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def supports(self) -> NDArray[np.int64]:
        """The rows that hold each vertex."""
        return np.array([n for each in self.attributes for n in each.supports], dtype=np.int64)


def variables_of(attributes: Sequence[Attribute]) -> tuple[Attribute, ...]:
    return tuple(variable for attribute in attributes for variable in attribute.variables)


def value_key(text: str, ignores_case: bool) -> str:
    """What the spellings of one value have in common."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_LOOK_ALIKES) if ignores_case else text)
    return " ".join(text.casefold().split()) if ignores_case else text


def value_keys(texts: Texts, ignores_case: bool) -> pa.Array:
    """The `value_key` of each of any number of texts."""
    return each_text(lambda text: value_key(text, ignores_case), texts, ignores_case)


def each_text(change: Callable[[str], str], texts: Texts, lowers: bool) -> pa.Array:
    """Change texts, of which there may be millions.

    To ASCII words with single spaces between them, ``change`` must do nothing but, if it
    ``lowers``, put them in lower case. Arrow does that, and Python sees only the other texts.
    """
    kind = pa.large_string()
    if len(texts) < _MANY_TEXTS:
        few = texts.to_pylist() if isinstance(texts, pa.Array) else texts
        return pa.array(map(change, few), kind)
    texts = texts if isinstance(texts, pa.Array) else pa.array(texts, kind)
    changed = pc.ascii_lower(texts) if lowers else texts
    is_other = pc.invert(pc.match_substring_regex(texts, r"^[!-~]+( [!-~]+)*$"))
    if others := texts.filter(is_other).to_pylist():
        return pc.replace_with_mask(changed, is_other, pa.array(map(change, others), kind))
    return changed
