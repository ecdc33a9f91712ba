"""What a column's tally shows: whether its cells are numbers, codes, dates or ids."""

from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading import dates
from graphclust.reading.guesses import keys
from graphclust.reading.names import words_of
from graphclust.reading.numbers import UNIT, ZERO_PADDED, matches
from graphclust.reading.raw import Distinct, Tally, count_distinct
from graphclust.reading.words import pattern
from graphclust.table.cells import TEXT
from graphclust.table.codebook import Entry
from graphclust.table.limits import MAX_VALUES
from graphclust.table.options import ReadOptions

# A column with no more distinct values than this is categorical, whatever they are.
FEW_VALUES = 20
# Whole numbers with this many rows a value may be categories.
ROWS_A_CATEGORY = 50
# Ids and free text have at least this many distinct values a filled row.
ID_SHARE = 0.9
# Among numbers or dates, this many other spellings (``n/a``, ``?``) are taken for slips.
FEW_STRAYS = 5

# Distinct whole numbers of one width, and this many digits, are ids unless they are round.
LONG_NUMBER = 8

_FEWEST_KEYS = 5
_SAMPLED_DATES = 200
_KEY_NAME = r"\b{names.key_last}$|^{names.key_first} |^{names.key_whole}$|\b{names.key}\b"
_PERSON_KEY_NAME = r"\b{people.person} ?{people.key}$|^{people.key} ?{people.person}$"
_AMOUNT_NAME = r"\b{names.amount}\b"


class Evidence:
    """Facts about a column's filled cells, each worked out when first needed.

    ``left_out`` has more cells that are missing, beside the blank ones and those named as such.

    Attributes
    ----------
    kept : the spellings that the user has said are values.
    overruled : those of them that the source, an option or a guess would make missing.
    """

    def __init__(
        self, tally: Tally, entry: Entry, options: ReadOptions, left_out: NDArray[np.bool_] | None
    ) -> None:
        self.tally, self.entry, self.options = tally, entry, options
        self.name, self.distinct = tally.name, tally.distinct
        self.kept = {*options.keep, *entry.kept}
        self.overruled = self.kept.intersection(tally.hints.missing)
        declared = set(tally.hints.missing) - self.overruled
        self.filled = self.distinct.present({*options.missing, *declared, *_safely_missing(entry)})
        self.filled &= tally.counts > 0
        if left_out is not None:
            self.filled &= ~left_out
        self.counts = self._of_filled(tally.counts)

    def _of_filled(self, by_cell: NDArray[Any]) -> NDArray[Any]:
        """Without a copy if all are filled, as a column of ids has millions."""
        return by_cell if self.filled.all() else by_cell[self.filled]

    def is_named(self, template: str) -> bool:
        """Whether the words of its name or its header have a `words.pattern`."""
        names = (self.name, self.tally.hints.header)
        return any(pattern(template).search(words_of(each)) for each in names)

    @cached_property
    def texts(self) -> pa.Array:
        texts = self.distinct.texts
        return texts if self.filled.all() else texts.filter(self.filled)

    @cached_property
    def evident_mark(self) -> str | None:
        return self.options.decimal or self.distinct.numbers.evident_mark(self.filled)

    @cached_property
    def mark(self) -> str:
        return self.evident_mark or self.tally.hints.mark

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        recodes = self.entry.recodes if self.entry.scale == "numeric" else ()
        return self._of_filled(self.distinct.recoded_numbers(self.mark, recodes))

    @cached_property
    def is_stray(self) -> NDArray[np.bool_]:
        return np.isnan(self.numbers)

    @cached_property
    def number_tally(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distinct numbers, ascending, and their rows."""
        numbers, which = np.unique(self.numbers[~self.is_stray], return_inverse=True)
        return numbers, np.bincount(which, self.counts[~self.is_stray]).astype(np.int64)

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.numbers - np.floor(self.numbers) > 0).any())

    @cached_property
    def are_numbers(self) -> bool:
        """Whether the cells are numbers but for a few, and not codes such as ``007``."""
        if not _are_few(int(self.is_stray.sum()), len(self.numbers)):
            return False
        if self.distinct.is_plain and not pa.types.is_integer(self.distinct.cells.type):
            return True
        if not self.has_fractions:
            return not matches(self.texts, rf"{ZERO_PADDED}|\d{{16}}|^\d+[eE]\d+$").any()
        # Measurements may be padded to one width. Diagnoses such as 038.9 and 250.01 vary in it.
        widths = pc.utf8_length(self.texts.filter(~self.is_stray)).unique()
        return len(widths) == 1 or not matches(self.texts, ZERO_PADDED).any()

    @property
    def likely_order(self) -> str:
        """The notation in which to try the cells as dates, or as times of day."""
        if self.are_numbers:
            return dates.NUMBERED
        first = self.texts[: 2 * FEW_STRAYS + 1].to_pylist()
        return dates.CLOCK if any(map(dates.read_clock, first)) else "dmy"

    @cached_property
    def date_order(self) -> str | None:
        """An order in which the cells, but for a few, are dates."""
        if self.are_numbers and not self.is_named(r"\b{names.date}\b"):
            return None
        order = self.likely_order
        strays = (text for text in dates.one_a_day(self.texts) if not dates.read_date(text, order))
        n_strays = len(list(islice(strays, FEW_STRAYS + 1)))
        return order if n_strays <= FEW_STRAYS and _are_few(n_strays, len(self.texts)) else None

    def is_id(self) -> bool:
        """Whether nearly every cell differs, and not because it is measured finely."""
        if self.tally.hints.are_dates:
            return False
        enough = max(ID_SHARE * self.counts.sum(), FEW_VALUES + 1)
        if len(self.counts) < enough:
            return self.are_keys() and len(self.counts) > MAX_VALUES
        if self.date_order:
            # A time stamp may be an id, but a day or a time of day is not.
            if self.date_order == dates.CLOCK:
                return False
            if not (self.has_fractions or matches(self.texts[:FEW_VALUES], ":").any()):
                return False
        elif self.are_numbers and not (self.are_keys() or self.is_counter or self.are_serial()):
            return False
        # The cells of a short column were merged as they were read.
        return len(self.counts) <= MAX_VALUES or bool(count_distinct(self.texts) >= enough)

    @cached_property
    def is_counter(self) -> bool:
        """Whether whole numbers were handed out as the rows came, whatever the column's name."""
        if not self.are_numbers or self.has_fractions or not keys.run_with_the_file(self.numbers):
            return False
        numbers, counts = self.number_tally
        if (
            len(numbers) <= FEW_VALUES
            or self.date_order
            or not keys.were_handed_out(numbers, counts)
        ):
            return False
        is_row_number = numbers[0] <= 1 and counts.max() == 1 and self.distinct.is_plain
        return bool(is_row_number or not self.may_be_amounts())

    def are_time_stamps(self) -> bool:
        """Whether dates with a time run with the file, and so say when each row was recorded."""
        if len(self.counts) <= FEW_VALUES or self.date_order in (None, dates.CLOCK):
            return False
        texts = self.texts[:: 1 + len(self.counts) // _SAMPLED_DATES].to_pylist()
        if not (self.has_fractions or sum(":" in text for text in texts) > len(texts) / 2):
            return False
        orders = [dates.NUMBERED] if self.are_numbers else ["dmy", "mdy"]
        moments = ([dates.read_date(text, order) or "" for text in texts] for order in orders)
        return any(keys.run_with_the_file(np.array(each)) for each in moments)

    def why_rare(self) -> str:
        """How its values are too rare to tell groups apart, or nothing if they are not."""
        if len(self.counts) > FEW_VALUES and keys.are_one_offs(self.counts):
            return "Many of its values are one-offs, as names and addresses are."
        if keys.are_thinly_spread(self.counts):
            return "Its values are many, and most rows share theirs with few others."
        return ""

    @cached_property
    def why_key(self) -> str:
        """Why a column of categories names things, or nothing if it does not."""
        if self.is_counter:
            return "Its numbers run with the rows of the file, as a counter's do."
        if why := self.why_rare():
            return why
        if len(self.counts) > keys.MANY_VALUES and self.is_named(_KEY_NAME):
            return "Its values are many, and its name is that of a key."
        if len(self.counts) >= _FEWEST_KEYS and self.is_named(_PERSON_KEY_NAME):
            return "Its name is that of a person's key."
        # A few tokens may be the hashes of a real variable's values.
        are_tokens = not self.distinct.is_plain and keys.are_tokens(self.texts)
        if are_tokens and (len(self.counts) >= _FEWEST_KEYS or self.is_named(_KEY_NAME)):
            return "Its cells are made up by a machine, as the names of devices are."
        return ""

    def is_free_text(self) -> bool:
        """Whether people wrote it each in their own way: in sentences, or where few wrote."""
        if not keys.are_one_offs(self.counts) or self.are_numbers or self.date_order:
            return False
        is_rare = len(self.counts) <= FEW_VALUES and 2 * self.counts.sum() < self.tally.n_rows
        return is_rare or keys.are_sentences(self.texts, self.counts)

    def are_keys(self) -> bool:
        """Whether the name says that whole numbers are ids or codes."""
        is_named = self.is_named(_KEY_NAME) and not self.is_named(_AMOUNT_NAME)
        return is_named and self.are_numbers and not self.has_fractions

    def are_serial(self) -> bool:
        """Whether numbers have the width of ids, or repeat far less than by chance."""
        if self.may_be_amounts():
            return False
        numbers, counts = self.number_tally
        # Amounts drawn evenly from this many would meet in this many pairs.
        n_possible = (numbers[-1] - numbers[0]) / self.step + 1
        by_chance = counts.sum() ** 2 / (2 * n_possible)
        return by_chance >= 5 * max(1, counts.sum() - len(numbers)) or self.look_drawn()

    def look_drawn(self) -> bool:
        """Whether numbers are longer than most amounts, or fill all that their one width allows."""
        numbers, _ = self.number_tally
        fill_width = numbers[-1] > 8 * numbers[0] and self.have_width(5)
        return bool(fill_width or self.have_width(LONG_NUMBER))

    def are_written_in(self) -> bool:
        """Whether it is the text beside "Other", which few fill in and each in their own way."""
        is_varied = len(self.counts) > max(1, self.counts.sum() / 3)
        is_rare = 2 * self.counts.sum() < self.tally.n_rows
        return is_varied and is_rare and self.is_named("{names.write_in}$") and not self.are_numbers

    def are_codes(self) -> bool:
        """Whether whole numbers that repeat are categories, as postcodes are."""
        if self.are_keys() or self.is_counter:
            return True
        if not self.are_numbers or self.has_fractions or np.nanmax(self.numbers) < 100:
            return False
        numbers, counts = self.number_tally
        is_scattered = numbers[-1] - numbers[0] > 100 * len(numbers)
        are_postal = is_scattered and counts.sum() >= 3 * len(numbers) and self.have_width(5)
        is_coded = are_postal or keys.are_long(numbers) or keys.count_up_in_hundreds(numbers)
        return is_coded and not self.may_be_amounts()

    def may_be_amounts(self) -> bool:
        """By their name, or as no code is written: ``$12`` or ``12.5``."""
        is_named = self.is_named(_AMOUNT_NAME)
        return is_named or self.has_fractions or bool(matches(self.texts, rf"{UNIT}|^-").any())

    @cached_property
    def step(self) -> int:
        """The greatest number that divides every gap between the whole numbers."""
        gaps = np.diff(self.number_tally[0]).clip(max=2**62).astype(np.int64)
        return max(int(np.gcd.reduce(gaps)), 1)

    def have_width(self, least: int) -> bool:
        numbers, _ = self.number_tally
        width = len(f"{numbers[0]:.0f}")
        is_round = np.isin(numbers % 10, (0, 9)).mean() > 0.5
        return least <= width == len(f"{numbers[-1]:.0f}") and not is_round

    def is_measured(self) -> bool:
        numbers, counts = self.number_tally
        if len(numbers) <= FEW_VALUES:
            return False
        # The zeros in a column of mostly zeros say nothing about how often the rest repeat.
        rows = counts.sum() - (counts.max() if 2 * counts.max() > counts.sum() else 0)
        if rows < ROWS_A_CATEGORY * len(numbers) or self.may_be_amounts() or self.step > 1:
            return True
        # Neighbouring amounts are about as common as each other, and their tails are thin.
        logs = np.log(counts)
        return bool(np.ptp(logs) > np.log(10) and np.corrcoef(logs[1:], logs[:-1])[0, 1] > 0.7)

    def are_weights(self) -> bool:
        """Survey weights average 1, or count rows and so are often 1. Body weights do neither."""
        is_sure = self.is_named("^{names.survey_weight}$")
        if not ((is_sure or self.is_named(r"^{names.weight} ?\d*$")) and self.are_numbers):
            return False
        numbers, counts = self.number_tally
        are_counts = not self.has_fractions and numbers[0] == 1 and 2 * counts[0] >= counts.sum()
        is_about_one = self.has_fractions and abs(np.average(numbers, weights=counts) - 1) < 0.1
        return bool(numbers[0] >= 0 and (is_sure or are_counts or is_about_one))


def _safely_missing(entry: Entry) -> list[str]:
    """1.10 would take 1.1 with it, and yes Yes. If those are listed, it goes later, as a value."""
    if not (entry.missing and entry.kept):
        return entry.missing
    kept = Distinct(pa.array(entry.kept, TEXT))
    return [each for each in entry.missing if not kept.named([each]).any()]


def _are_few(strays: int, spellings: int) -> bool:
    return 2 * strays < spellings and strays <= max(FEW_STRAYS, spellings / 20)
