"""A model's steps as a row of a spreadsheet's formulas."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from xlsxwriter.utility import xl_col_to_name

from graphclust.errors import LimitError
from graphclust.scoring import Plain
from graphclust.scoring.program import Code, Target

# Stands for the number of the row that a formula is in. No text in a formula has it.
ROW = "\x01"
TABLES = "Tables"
# Excel's own limits: the letters of a formula and of a text in it, and how deep functions nest.
MAX_FORMULA, _MAX_TEXT, _MAX_BRANCHES = 8000, 250, 50
_FEW_TEXTS = 3
_NONE = '""'


class Formulas(Target):
    """A row's first cells are its raw ``columns``. Its ``steps`` follow, each a name and a formula.

    ``tables`` are the rows of the sheet that the formulas look things up in.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self.steps: list[tuple[str, Code]] = []
        self.tables: list[list[str | float]] = []
        self._constants: dict[str, Code] = {}

    def let(self, name: str, code: Code) -> Code:
        if len(code) > MAX_FORMULA:
            raise _too_large()
        self.steps.append((name, code))
        return _at(len(self.columns) + len(self.steps) - 1)

    def cell(self, column: str) -> Code:
        return f'TRIM({_at(self.columns.index(column))}&"")'

    def number(self, column: Plain, text: Code) -> Code:
        raw = _at(self.columns.index(column["column"]))
        if column["type"] == "number":
            marks = '".",","' if column["decimal"] == "." else '",","."'
            parsed = f'IF({text}="","",IFERROR(_xlfn.NUMBERVALUE({text},{marks}),""))'
            return f"IF(ISNUMBER({raw}),{raw},{parsed})"
        # A spreadsheet makes a number of the date or time that is typed or pasted into it.
        parts = {"YEAR": 10_000, "MONTH": 100, "DAY": 1}
        parts = {"HOUR": 100, "MINUTE": 1} if column["type"] == "time" else parts
        digits = "+".join(f"{part}({raw})*{factor}" for part, factor in parts.items())
        return f'IF({text}="","",IFERROR({digits},""))'

    def text(self, text: str) -> Code:
        if len(text) <= _MAX_TEXT and text.isprintable():
            return '"' + text.replace('"', '""') + '"'
        if text not in self._constants:
            self._constants[text] = self._table("A text", [[text]])[0]
        return self._constants[text]

    def joined(self, *texts: Code) -> Code:
        return "&".join(texts)

    def replaced(self, text: Code, old: str, new: str) -> Code:
        return f"SUBSTITUTE({text},{self.text(old)},{self.text(new)})"

    def is_in(self, text: Code, texts: Sequence[str]) -> Code:
        # = and MATCH ignore letter case, and MATCH takes ? and * for any letters.
        if len(texts := list(dict.fromkeys(texts))) <= _FEW_TEXTS:
            return self.any_of([f"EXACT({text},{self.text(each)})" for each in texts])
        (keys,) = self._table("Any of these", [[each] for each in texts])
        return f"SUMPRODUCT(--EXACT({keys},{text}))>0"

    def is_number(self, number: Code) -> Code:
        return f"ISNUMBER({number})"

    def all_of(self, tests: Sequence[Code]) -> Code:
        return f"AND({','.join(tests)})" if len(tests) > 1 else "".join(tests) or "TRUE"

    def any_of(self, tests: Sequence[Code]) -> Code:
        if len(tests) > _MAX_BRANCHES:  # A function takes 255 arguments.
            tests = [self.any_of(tests[: len(tests) // 2]), self.any_of(tests[len(tests) // 2 :])]
        return f"OR({','.join(tests)})" if len(tests) > 1 else "".join(tests) or "FALSE"

    def case(self, branches: Sequence[tuple[Code, Code]], otherwise: Code | None) -> Code:
        code, depth = otherwise or _NONE, 0
        for test, result in reversed(branches):
            if depth == _MAX_BRANCHES or len(code) > MAX_FORMULA // 2:
                code, depth = self.let("Otherwise", code), 0
            code, depth = f"IF({test},{result},{code})", depth + 1
        return code

    def on_curve(self, number: Code, corners: Sequence[Sequence[float]]) -> Code:
        slopes = [(next_y - y) / (next_x - x) for (x, y), (next_x, next_y) in pairwise(corners)]
        rows = [[*corner, slope] for corner, slope in zip(corners, [*slopes, 0], strict=True)]
        xs, ys, rises = self._table("A curve: from this number, this score and slope", rows)
        x = f"MAX({number},INDEX({xs},1))"
        return f"LOOKUP({x},{xs},{ys})+({x}-LOOKUP({x},{xs}))*LOOKUP({x},{xs},{rises})"

    def looked_up(self, name: str, key: Code, rows: Mapping[str, Sequence[float]]) -> list[Code]:
        # The first row is for any other key.
        table: list[list[str | float]] = [["", 0, *[0] * len(next(iter(rows.values())))]]
        table += [[text, at, *points] for at, (text, points) in enumerate(rows.items(), 1)]
        keys, places, *columns = self._table(name, table)
        place = self.let(f"{name}: row", f"1+SUMPRODUCT(EXACT({keys},{key})*{places})")
        return [f"INDEX({each},{place})" for each in columns]

    def greatest(self, steps: Sequence[Code]) -> tuple[Code, Code]:
        most = self.let("most points", f"MAX({steps[0]}:{steps[-1]})")
        return self.let("best", f"MATCH({most},{steps[0]}:{steps[-1]},0)-1"), most

    def _table(self, title: str, rows: Sequence[Sequence[str | float]]) -> list[Code]:
        """Each of its columns, as a range."""
        first, last = len(self.tables) + 2, len(self.tables) + 1 + len(rows)
        self.tables += [[title], *map(list, rows), []]
        letters = map(xl_col_to_name, range(len(rows[0])))
        ends = (f"${each}${first}" + f":${each}${last}" * (last > first) for each in letters)
        return [f"{TABLES}!{each}" for each in ends]


def _at(place: int) -> Code:
    return f"{xl_col_to_name(place)}{ROW}"


def _too_large() -> LimitError:
    return LimitError("A formula would be longer than Excel allows. Export SQL, or a smaller run.")
