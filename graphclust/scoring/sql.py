"""A model as one SELECT. By default it keeps to what SQLite, DuckDB and PostgreSQL all run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise, product

from graphclust.errors import LimitError, ParameterError
from graphclust.reading.names import words_of
from graphclust.scoring import Plain
from graphclust.scoring.program import Code, Target, literal, write_program
from graphclust.wording import number_words, suggest

ROW = "graphclust_row"
OWN_DIALECTS = ("sqlite", "duckdb", "postgres")
# PostgreSQL selects 1,664 columns at most.
MAX_STEPS = 1600

_SOURCE = "graphclust_rows"
_DIGITS = "0123456789"
_NUMBER = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$"
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+""")
_NAME_LETTERS = 40
# A CASE of more branches than this has a line for each.
_SHORT_CASE = 2


def select_of(model: Plain, table: Sequence[str], dialect: str | None = None) -> str:
    """``table`` is its name, after those of any schema and database."""
    dialect = dialect and dialect.lower().replace("postgresql", "postgres")
    if not dialect or dialect in OWN_DIALECTS:
        return _Select(dialect).of(model, table)
    import sqlglot  # It is slow to import.

    if dialect not in (known := [each.value for each in sqlglot.Dialects if each.value]):
        raise ParameterError(f"There is no dialect {dialect!r}. {suggest(dialect, known)}")
    text, strictly = _Select(dialect).of(model, table), sqlglot.ErrorLevel.RAISE
    try:
        (select,) = sqlglot.transpile(
            text, "postgres", dialect, pretty=True, unsupported_level=strictly
        )
    except sqlglot.UnsupportedError as error:
        raise ParameterError(f"This model cannot be written for {dialect}: {error}") from None
    return f"{select}\n"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _Select(Target):
    """Each step is a column, in the first common table expression that has all that it needs."""

    def __init__(self, dialect: str | None) -> None:
        self._is_own = not dialect or dialect in OWN_DIALECTS
        # Or SQLite and PostgreSQL work a step out again wherever it is used. DuckDB does not.
        self._keeps_steps = self._is_own and dialect != "duckdb"
        self._levels: dict[str, int] = {}
        self._steps: dict[int, list[str]] = defaultdict(list)
        self._joins: dict[int, dict[str, None]] = defaultdict(dict)
        # For each table of points, its definition and the key that it is joined on.
        self._tables: dict[str, tuple[str, Code]] = {}
        self._columns: dict[str, None] = {}

    def of(self, model: Plain, table: Sequence[str]) -> str:
        outputs = write_program(model, self)
        last = f"graphclust_{max(self._steps)}"
        added = [f"{last}.{step} AS {name}" for name, step in outputs.by_name().items()]
        return "\n".join(
            [
                f"-- Adds the clusters of graphclust's {model['run']}. -1 is no cluster.",
                "WITH " + ",\n".join(self._expressions(".".join(map(identifier, table)))),
                "SELECT\n  " + ",\n  ".join([f"{_SOURCE}.*", *added]),
                f"FROM {_SOURCE} JOIN {last} ON {last}.{ROW} = {_SOURCE}.{ROW}",
                f"ORDER BY {_SOURCE}.{ROW}\n",
            ]
        )

    def _expressions(self, table: str) -> Iterator[str]:
        # An engine that cannot be told to keep the rows may number them twice. There, the numbers
        # must follow from the cells.
        order = "" if self._is_own else f"ORDER BY {', '.join(self._columns) or 1}"
        numbered = f"SELECT t.*, ROW_NUMBER() OVER ({order}) AS {ROW} FROM {table} AS t"
        yield f"{_SOURCE} AS {'MATERIALIZED ' * self._is_own}({numbered})"
        yield from (definition for definition, _ in self._tables.values())
        for level, steps in sorted(self._steps.items()):
            earlier, kept = (f"graphclust_{level - 1}", "*") if level > 1 else (_SOURCE, ROW)
            selected = ",\n".join([f"t.{kept}", *steps])
            joins = "".join(
                f"\n  LEFT JOIN {name} ON {name}.cell = {self._tables[name][1]}"
                for name in self._joins[level]
            )
            select = f"  SELECT {selected}\n  FROM {earlier} AS t{joins}"
            yield f"graphclust_{level} AS {'MATERIALIZED ' * self._keeps_steps}(\n{select}\n)"

    def _fresh(self, name: str) -> str:
        """The number at its end keeps it apart from SQL's own words, and from a user's columns."""
        words = re.findall(r"[a-z0-9]+", words_of(name))
        stem = "_".join(words)[-_NAME_LETTERS:].lstrip("_0123456789") or "step"
        return next(name for n in count(1) if (name := f"{stem}_{n}") not in self._levels)

    def let(self, name: str, code: Code) -> Code:
        if len(self._levels) - len(self._tables) == MAX_STEPS:
            raise LimitError(
                f"The SQL would need more than {MAX_STEPS:,} columns, the limit. Make a run with "
                "fewer columns or options, by --use."
            )
        needed = [token for token in _TOKEN.findall(code) if token in self._levels]
        level = 1 + max((self._levels[each] for each in needed), default=0)
        self._levels[name := self._fresh(name)] = level
        self._joins[level] |= dict.fromkeys(each for each in needed if each in self._tables)
        self._steps[level].append(f"    {code} AS {name}")
        return name

    def cell(self, column: str) -> Code:
        # Without t., SQLite would take the name of a column that is not there for a text.
        self._columns[name := f"t.{identifier(column)}"] = None
        return f"COALESCE(TRIM(CAST({name} AS TEXT)), '')"

    def number(self, column: Plain, text: Code) -> Code:
        plain = {"number": self._with_point, "date": self._as_date, "time": self._as_time}
        text = plain[column["type"]](column, self._named(f"{column['name']} text", text))
        text = self._named(f"{column['name']} digits", text)
        cast = f"CAST({text} AS DOUBLE PRECISION)"
        if not self._is_own:
            return self.case([(f"{text} ~ '{_NUMBER}'", cast)], None)
        # The three share no patterns, and a cast of other text is an error or a 0.
        exponent = f"RTRIM(LTRIM(LTRIM({text}, '+-'), '.{_DIGITS}'), '{_DIGITS}')"
        odd = " OR ".join(
            f"{text} LIKE '{each}'" for each in ("%.%.%", "--%", "%-", "%+", "%e", "e%")
        )
        branches = [
            (f"{text} IN ('', '.', '-.') OR LENGTH({text}) > 99 OR {odd}", "NULL"),
            (f"{exponent} IN ('', 'e', 'e+', 'e-')", cast),
        ]
        if column["type"] != "number":
            return self.case(branches, None)
        return f"COALESCE({self._if_typed(column)}, {self.case(branches, None)})"

    def _if_typed(self, column: Plain) -> Code:
        """The cell of a column of a numeric type, which needs no parsing.

        Beside such a column, DuckDB and PostgreSQL take '01' for 1. SQLite does not, and parses.
        """
        name = f"t.{identifier(column['column'])}"
        is_typed = f"CAST(CASE WHEN 1 = 0 THEN {name} ELSE '01' END AS TEXT) <> '01'"
        # By way of text, a single-precision 23.4 does not become 23.3999996.
        number, nan = (f"CAST({x} AS DOUBLE PRECISION)" for x in (f"CAST({name} AS TEXT)", "'NaN'"))
        typed = self.case([(is_typed, f"NULLIF({number}, {nan})")], None)
        return self.let(f"{column['name']} typed", typed)

    def _named(self, name: str, code: Code) -> Code:
        return code if code in self._levels else self.let(name, code)

    def _with_point(self, column: Plain, text: Code) -> Code:
        """A typed column's numbers have a point, whatever the run's file had."""
        mark, group = (",", ".") if column["decimal"] == "," else (".", ",")
        shapes = ["%,%"] * (mark == ",") + [f"%{group}___", "%,___.%"] * column["thousands"]
        plain = self.replaced(text, group, "")
        plain = self.replaced(plain, ",", ".") if mark == "," else plain
        tests = [f"{text} LIKE '{each}'" for each in shapes]
        return self.case([(self.any_of(tests), plain)], text) if tests else text

    def _as_date(self, column: Plain, text: Code) -> Code:
        """As 20240131. A typed column's dates start with the year."""
        for old, new in ("/", "-"), (".", "-"), ("t", " "), (",", " "):
            text = self.replaced(text, old, new)
        text = self.let(f"{column['name']} date", self.joined(text, "' '"))
        layouts = [("ymd", (4, *widths)) for widths in product((2, 1), repeat=2)]
        if column["order"] != "ymd":
            layouts += [(column["order"], each) for each in product((2, 1), (2, 1), (4, 2))]
        branches = []
        for order, widths in layouts:
            starts = (1 + sum(widths[:at]) + at for at in range(3))
            parts = {}
            for part, start, width in zip(order, starts, widths, strict=True):
                parts[part] = f"SUBSTR({text}, {start}, {width})"
                if width == 1:
                    parts[part] = self.joined("'0'", parts[part])
                elif (part, width) == ("y", 2):
                    century = self.case([(f"{parts[part]} < '69'", "'20'")], "'19'")
                    parts[part] = self.joined(century, parts[part])
            shape = "-".join("_" * each for each in widths)
            branches.append(
                (f"{text} LIKE '{shape} %'", self.joined(*map(parts.__getitem__, "ymd")))
            )
        month = self.joined(f"SUBSTR({text}, 1, 4)", f"SUBSTR({text}, 6, 2)", "'01'")
        branches += [
            (f"{text} LIKE '____-__ '", month),
            (f"{text} LIKE '________ '", f"TRIM({text})"),
        ]
        return self.case(branches, "''")

    def _as_time(self, column: Plain, text: Code) -> Code:
        """As 2141."""
        padded = self.case([(f"{text} LIKE '_:%'", self.joined("'0'", text))], text)
        text = self.let(f"{column['name']} time", padded)
        hour = f"SUBSTR({text}, 1, 2)"
        halves = [(f"{hour} = '12' AND {text} LIKE '%a%m%'", "'00'")]
        halves += [
            (f"{hour} = '{n:02}' AND {text} LIKE '%p%m%'", f"'{n + 12}'") for n in range(1, 12)
        ]
        time = self.joined(self.case(halves, hour), f"SUBSTR({text}, 4, 2)")
        return self.case([(f"{text} LIKE '__:__%'", time)], "''")

    def text(self, text: str) -> Code:
        return "'" + text.replace("\0", "").replace("'", "''") + "'"

    def joined(self, *texts: Code) -> Code:
        return " || ".join(texts)

    def replaced(self, text: Code, old: str, new: str) -> Code:
        return f"REPLACE({text}, {self.text(old)}, {self.text(new)})"

    def is_in(self, text: Code, texts: Sequence[str]) -> Code:
        if not texts:
            return "1 = 0"
        listed = ", ".join(map(self.text, dict.fromkeys(texts)))
        return f"{text} IN ({listed})" if len(texts) > 1 else f"{text} = {listed}"

    def is_number(self, number: Code) -> Code:
        return f"{number} IS NOT NULL"

    def all_of(self, tests: Sequence[Code]) -> Code:
        return " AND ".join(tests) or "1 = 1"

    def any_of(self, tests: Sequence[Code]) -> Code:
        if len(tests) > 100:  # SQLite nests expressions 1,000 deep.
            tests = [self.any_of(tests[: len(tests) // 2]), self.any_of(tests[len(tests) // 2 :])]
        return f"({' OR '.join(tests)})" if len(tests) > 1 else "".join(tests) or "1 = 0"

    def case(self, branches: Sequence[tuple[Code, Code]], otherwise: Code | None) -> Code:
        if not branches:
            return otherwise or "NULL"
        parts = [f"WHEN {test} THEN {result}" for test, result in branches]
        parts += [f"ELSE {otherwise}"] if otherwise else []
        return ("\n      " if len(branches) > _SHORT_CASE else " ").join(["CASE", *parts]) + " END"

    def on_curve(self, number: Code, corners: Sequence[Sequence[float]]) -> Code:
        branches = [(f"{number} < {literal(corners[0][0])}", _float(corners[0][1]))]
        for (x, y), (next_x, next_y) in pairwise(corners):
            slope = (next_y - y) / (next_x - x)
            line = f"{_float(y)} + ({number} - {literal(x)}) * {_float(slope)}"
            branches.append((f"{number} < {literal(next_x)}", line))
        return self.case(branches, _float(corners[-1][1]))

    def looked_up(self, name: str, key: Code, rows: Mapping[str, Sequence[float]]) -> list[Code]:
        self._levels[name := self._fresh(name)] = self._levels[key]
        columns = [f"p{at}" for at in range(len(next(iter(rows.values()))))]
        lines = (", ".join([self.text(k), *map(number_words, own)]) for k, own in rows.items())
        values, heads = ",\n".join(f"  ({line})" for line in lines), ", ".join(["cell", *columns])
        if self._is_own:
            definition = f"{name} ({heads}) AS (VALUES\n{values}\n)"
        else:
            definition = f"{name} AS (SELECT * FROM (VALUES {values}) AS v ({heads}))"
        self._tables[name] = definition, key
        return [f"COALESCE({name}.{each}, 0)" for each in columns]

    def greatest(self, steps: Sequence[Code]) -> tuple[Code, Code]:
        # SQLite has no GREATEST.
        tests = [
            self.all_of([f"{a} >= {b}" for b in steps[at + 1 :]]) for at, a in enumerate(steps)
        ]
        places = [(test, str(at)) for at, test in enumerate(tests)]
        place = self.let("best", self.case(places[:-1], places[-1][1]))
        own = [(f"{place} = {at}", step) for at, step in enumerate(steps)]
        return place, self.let("most points", self.case(own[:-1], steps[-1]))


def _float(number: float) -> Code:
    """With an exponent, as DuckDB's decimals of many digits overflow."""
    return f"({number:.9e})" if number < 0 else f"{number:.9e}"
