"""What reading decided for the user, reported as one line for each kind of decision.

Notices end up in logs, so they name columns and count cells, but quote none.
"""

from collections import defaultdict
from enum import Enum

from graphclust.progress import notice
from graphclust.reading.raw import Preview
from graphclust.wording import listing, quoted


class Decision(Enum):
    """A notice, with a place for the columns or files that it is about."""

    SHEET = "Read one sheet of {}. --sheet picks another."
    ENCODING = "Guessed the encoding of {}. --encoding names another."
    TITLE = "Skipped the title above the header of {}. --skip-rows 0 keeps it."
    NO_HEADER = "Took the first row of {} for data. --header makes it the header."
    HEADER_ROWS = "Read several rows as the header of {}. --header-rows 1 keeps them as data."
    FOOTER = "Skipped the total or notes below the rows of {}. --skip-rows 0 keeps them."
    NO_DATA = "Skipped rows that are empty or repeat the header in {}."
    NO_ENTRY = "Skipped lines that are no entries of the log {}."
    SHORT_ROWS = "Filled short rows with blanks in {}."
    RENAMED = "Gave names to blank or repeated headers: {}."
    EMPTY = "Set aside as empty: {}."
    ASIDE = "Set aside as ids or free text: {}. --categorical or --numeric keeps a column."
    KEYS = (
        "Took for keys, which only methods that look for shared values use: {}. "
        "--use or --categorical clusters a column."
    )
    TIME_STAMPS = "Not clustered, as time stamps: {}. --use clusters a column."
    UNITS = "Read numbers without their unit in {}. --categorical keeps the text."
    VECTORS = "Read each number of a vector as a column: {}. --multi reads a set."
    RANKINGS = "Read each item's place in a ranking as a column: {}. --categorical keeps the text."
    LONG_VECTORS = "Set aside as long vectors: {}. To cluster one, reduce it to a few numbers."
    TOOL = "Not clustered, as the survey tool's own: {}. --categorical or --numeric keeps a column."
    WEIGHTS = (
        "Not clustered, as survey weights: {}. They apply only with --weight. "
        "--numeric clusters them."
    )
    BOXES = "Joined tick-box columns into one set: {}. --categorical keeps a column apart."
    SETS = "Split cells into options in {}. --categorical keeps each cell whole."
    REPEATS = "Counted an option once where a row has it several times: {}."
    ORDERED = "Put answers in their order in {}. --categorical leaves them unordered."
    UNORDERED = (
        "Found no order for the answers shared by {}. If they have one, list them in it in a "
        "--codebook."
    )
    ODD = "Took answers that fit no step as off the scale in {}. A --codebook gives them a place."
    UNPLACED = "Took values that the codebook does not list as off the scale in {}."
    CODES = "Took numbers for codes in {}. --numeric cuts them into ranges."
    NO_ANSWER = "Took {} as missing. --keep makes such a cell a value."
    NUMERIC = "Cut into ranges: {}. --categorical keeps each number."
    STRAYS = "Took cells that do not fit the others as missing in {}. --categorical keeps them."
    DECIMAL_COMMA = "Read decimal commas in {}. --categorical keeps the text."
    UNSURE_MARK = "The decimal mark is ambiguous in {}. --decimal . or --decimal , settles it."
    UNSURE_ZEROS = "Kept numbers apart that differ in trailing zeros: {}. --numeric joins them."
    DATES = "Read as dates: {}. --categorical keeps the text."
    PERIODS = "Grouped dates: {}. --categorical keeps each date."
    UNSURE_ORDER = "Kept as text, as day and month are ambiguous: {}. Give --date-order dmy or mdy."
    CASE_MERGED = "Joined spellings of one word in {}. --keep-case keeps letter cases apart."
    STOPS = "Joined values that differ only in a final stop in {}. A --codebook keeps them apart."
    CASE_KEPT = "Kept letter cases apart in {}. --ignore-case joins them."
    HEADER = "Took the first row of {} for a header. --no-header labels it too."
    REWORDED = "Took questions that are worded a little differently for the run's: {}."
    YES_AND_NO = "Read other words for yes and no as the run's in {}."
    OTHER_MARK = (
        "Took the other decimal mark, as it fits the run's numbers: {}. --decimal settles it."
    )
    NEW_CODES = "Took new codes for no answer as missing in {}."
    PLACED = "Took values that the run has not seen for the nearest that it has: {}."
    UNSEEN = "Took values that the run has not seen as missing: {}."


class Decisions:
    """Collects decisions, so that a wide table gives a few lines.

    ``preview`` lets a reader have a column refused before the rest of it is read.
    """

    def __init__(self, preview: Preview | None = None) -> None:
        self.preview = preview
        self._subjects: dict[Decision, dict[str, str]] = defaultdict(dict)

    def add(self, decision: Decision, subject: str, detail: str = "") -> None:
        self._subjects[decision][subject] = detail

    def forget(self, subject: str, *kinds: Decision) -> None:
        """Take back what a later decision has made moot: of some kinds, or else of all."""
        for decision in kinds or Decision:
            self._subjects[decision].pop(subject, None)

    def subjects(self, decision: Decision) -> list[str]:
        return list(self._subjects.get(decision, ()))

    def update(self, other: "Decisions") -> None:
        for decision, subjects in other._subjects.items():
            self._subjects[decision].update(subjects)

    def report(self) -> None:
        for decision in filter(self._subjects.get, Decision):
            # Sorted, because columns are decided in threads.
            subjects = [
                f"{quoted(subject)} ({detail})" if detail else quoted(subject)
                for subject, detail in sorted(self._subjects[decision].items())
            ]
            notice(decision.value.format(listing(subjects, 3)))
