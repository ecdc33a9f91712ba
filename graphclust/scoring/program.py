"""The steps from a row's cells to its cluster, written once for any `Target`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from graphclust.result import UNCLUSTERED
from graphclust.scoring import Plain
from graphclust.scoring.decisions import ANSWERS, KNOWN
from graphclust.threads import spans
from graphclust.wording import number_words

# The terms that one step adds up. SQLite joins 64 tables at most, and a formula has 8,192 letters.
_TERMS_AT_ONCE = 30
# Below this, a cluster adds nothing to the others' odds, and PostgreSQL's EXP would underflow.
_NEGLIGIBLE = -60

# An expression in the target's language. Arithmetic and comparisons are the same in all.
Code = str


class Target(ABC):
    """A language to write steps in. Text is never null; a number may be."""

    @abstractmethod
    def let(self, name: str, code: Code) -> Code:
        """Add a step, and give what later ones call it. ``name`` is only for the reader."""

    @abstractmethod
    def cell(self, column: str) -> Code:
        """A raw column as text, without the spaces around it."""

    @abstractmethod
    def number(self, column: Plain, text: Code) -> Code:
        """The number, date or time in a column's cell, whose ``text`` has had its replacements."""

    @abstractmethod
    def text(self, text: str) -> Code: ...

    @abstractmethod
    def joined(self, *texts: Code) -> Code: ...

    @abstractmethod
    def replaced(self, text: Code, old: str, new: str) -> Code: ...

    @abstractmethod
    def is_in(self, text: Code, texts: Sequence[str]) -> Code: ...

    @abstractmethod
    def is_number(self, number: Code) -> Code: ...

    @abstractmethod
    def all_of(self, tests: Sequence[Code]) -> Code: ...

    @abstractmethod
    def any_of(self, tests: Sequence[Code]) -> Code: ...

    @abstractmethod
    def case(self, branches: Sequence[tuple[Code, Code]], otherwise: Code | None) -> Code:
        """The result of the first test that holds. None is no number."""

    @abstractmethod
    def on_curve(self, number: Code, corners: Sequence[Sequence[float]]) -> Code:
        """Straight between the corners, and level past the ends."""

    @abstractmethod
    def looked_up(self, name: str, key: Code, rows: Mapping[str, Sequence[float]]) -> list[Code]:
        """The numbers in a key's row, or zeros."""

    @abstractmethod
    def greatest(self, steps: Sequence[Code]) -> tuple[Code, Code]:
        """Of steps that were added one after another: the place of the first greatest, and it."""


class Outputs(NamedTuple):
    """Three steps. ``name`` and ``confidence`` are None where the model has none."""

    cluster: Code
    name: Code | None
    confidence: Code | None

    def by_name(self) -> dict[str, Code]:
        names = ("cluster", "cluster_name", "confidence")
        return {name: step for name, step in zip(names, self, strict=True) if step}


def write_program(model: Plain, target: Target) -> Outputs:
    reader = _Reader(model, target)
    if "rules" in model:
        tests = [target.all_of(list(map(reader.meets, r["conditions"]))) for r in model["rules"]]
        numbers = (str(each["cluster"]) for each in model["rules"])
        chosen = target.case(list(zip(tests, numbers, strict=True)), str(model["otherwise"]))
        cluster, confidence = target.let("cluster", chosen), None
    else:
        cluster, confidence = _Points(model["points"], reader, target).outputs()
    named = [each for each in model["clusters"] if each["name"]]
    names = [(f"{cluster} = {each['number']}", target.text(each["name"])) for each in named]
    return Outputs(
        cluster, target.let("name", target.case(names, None)) if names else None, confidence
    )


def literal(number: float) -> Code:
    """In brackets if it is negative, as two minus signs start a comment in SQL."""
    return f"({number_words(number)})" if number < 0 else number_words(number)


class _Reader:
    """Adds a column's steps when they are first needed."""

    def __init__(self, model: Plain, target: Target) -> None:
        self.columns: dict[str, Plain] = {each["name"]: each for each in model["columns"]}
        self._blanks, self._target = model["blanks"], target
        self.cells = cache(
            lambda name: {v["value"]: v["cells"] for v in self.columns[name]["values"]}
        )
        self._text, self._items = cache(self._text_of), cache(self._items_of)
        self.number, self.key, self.tick = cache(self._number), cache(self._key), cache(self._tick)

    def is_set(self, name: str) -> bool:
        return self.columns[name]["type"] in ("set", "boxes")

    def keys(self, name: str, value: str) -> list[str]:
        """What a column's `key` is, for rows that have a value."""
        is_binned = bool(self._bins(name))
        return list(dict.fromkeys(self.cells(name)[value] + [value] * is_binned))

    def meets(self, condition: Plain) -> Code:
        target, name, values = self._target, condition["column"], condition["values"]
        if self.is_set(name):
            tests = [f"{self.tick(name, each)} = 1" for each in values]
        else:
            keys = [key for each in values for key in self.keys(name, each)]
            tests = [target.is_in(self.key(name), keys)] if keys else []
        if "from" in condition:
            tests.append(self._lies_in(self.number(name), condition))
        if condition.get("blank"):
            tests.append(self._is_blank(self.columns[name]))
        test = target.any_of(tests)
        return f"NOT({test})" if condition.get("negated") else test

    def _is_blank(self, column: Plain) -> Code:
        known = {cell for each in column["values"] for cell in each["cells"]}
        text = self._text(column["column"], True)
        blanks = [each.lower() for each in (*column["missing"], *self._blanks)]
        codes = [
            f"{each:.15g}{end}" for each in column.get("missing_numbers", ()) for end in ("", ".0")
        ]
        kept = {each.lower() for each in known}
        return self._target.is_in(
            text, [each for each in ("", *blanks, *codes) if each not in kept]
        )

    def _lies_in(self, number: Code, span: Plain) -> Code:
        ends = (">=", span["from"]), ("<", span["below"])
        tests = [f"{number} {sign} {literal(end)}" for sign, end in ends if end is not None]
        return self._target.all_of([self._target.is_number(number), *tests])

    def _text_of(self, column: str, ignores_case: bool) -> Code:
        cell = self._target.cell(column)
        return self._target.let(column, f"LOWER({cell})" if ignores_case else cell)

    def _own_text(self, column: Plain) -> Code:
        return self._text(column["column"], column["ignore_case"])

    def _with_replacements(self, column: Plain, text: Code) -> Code:
        return reduce(
            lambda t, pair: self._target.replaced(t, *pair), column.get("replace", ()), text
        )

    def _number(self, name: str) -> Code:
        target, column = self._target, self.columns[name]
        text = self._text(column["column"], True)
        number = target.let(
            f"{name} number", target.number(column, self._with_replacements(column, text))
        )
        changes = [
            (target.is_in(text, [k]), literal(n)) for k, n in column.get("numbers", {}).items()
        ]
        codes = [f"{number} = {literal(each)}" for each in column.get("missing_numbers", ())]
        if not (changes or codes):
            return number
        is_kept = f"NOT({target.any_of(codes)})"
        return target.let(f"{name} known", target.case([*changes, (is_kept, number)], None))

    def _bins(self, name: str) -> list[Plain]:
        return [each for each in self.columns[name]["values"] if "from" in each]

    def _key(self, name: str) -> Code:
        """The cell or, where a number decides, its value."""
        target, text = self._target, self._own_text(self.columns[name])
        if not (bins := self._bins(name)):
            return text
        number, cells = self.number(name), [c for own in self.cells(name).values() for c in own]
        branches = [(target.is_in(text, cells), text)] if cells else []
        branches.append((f"NOT({target.is_number(number)})", target.text("")))
        reached = None
        for each in sorted(bins, key=lambda each: (each["from"] is not None, each["from"] or 0)):
            if each["from"] != reached:
                branches.append((f"{number} < {literal(each['from'])}", target.text("")))
            if (reached := each["below"]) is None:
                return target.let(
                    f"{name} value", target.case(branches, target.text(each["value"]))
                )
            branches.append((f"{number} < {literal(reached)}", target.text(each["value"])))
        return target.let(f"{name} value", target.case(branches, target.text("")))

    def _items_of(self, name: str, is_whole: bool) -> Code:
        """A set's cell between separators. Options that hold one stay only if ``is_whole``."""
        target, column = self._target, self.columns[name]
        mark = column["separator"]
        if is_whole:
            text = self._with_replacements(column, self._own_text(column))
            return target.let(
                f"{name} items", target.joined(target.text(mark), text, target.text(mark))
            )
        text = self._items(name, True)
        compounds = sorted(
            (c for own in self.cells(name).values() for c in own if mark in c), key=len
        )
        for some in spans(len(compounds), _TERMS_AT_ONCE):
            for each in compounds[::-1][some]:
                text = target.replaced(text, f"{mark}{each}{mark}", mark)
            text = target.let(f"{name} others", text)
        return text

    def _tick(self, name: str, option: str) -> Code:
        """1 for a row that has an option, and else 0."""
        target, column = self._target, self.columns[name]
        if column["type"] == "boxes":
            boxes = (each for each in column["boxes"] if each["value"] == option)
            tests = [target.is_in(self._text(box["column"], True), box["ticks"]) for box in boxes]
        else:
            mark = column["separator"]
            texts = (
                (self._items(name, mark in c), f"{mark}{c}{mark}") for c in self.cells(name)[option]
            )
            tests = [f"{target.replaced(text, item, '')} <> {text}" for text, item in texts]
        return target.let(f"has {option}", target.case([(target.any_of(tests), "1")], "0"))


class _Points:
    def __init__(self, points: Plain, reader: _Reader, target: Target) -> None:
        self._points, self._reader, self._target = points, reader, target

    def outputs(self) -> tuple[Code, Code | None]:
        target, points = self._target, self._points
        # Values are added first, so that no text is carried through the numbers' many steps.
        totals = list(map(literal, points["start"]))
        totals = self._added(totals, [*self._of_values(), *self._of_families()])
        for battery in points["batteries"]:
            totals = self._added(totals, list(self._of_ratings(battery)))
        totals = self._added(totals, list(self._of_numbers()))
        if few := points["few_answers"]:
            answers = totals[points["totals"].index(ANSWERS)]
            is_short = target.all_of([f"{answers} > 0", f"{answers} < {literal(few['below'])}"])
            totals = self._added(totals, [_times(self._flag("is short", is_short), few["points"])])
        clusters = points["totals"][: points["totals"].index(KNOWN)]
        scores, is_empty = totals[: len(clusters)], f"{totals[len(clusters)]} = 0"
        place, best = target.greatest(scores)
        renumbered = [(f"{place} = {at}", str(n)) for at, n in enumerate(clusters) if n != at]
        cluster = target.case([(is_empty, str(UNCLUSTERED)), *renumbered], place)
        cluster = target.let("cluster", cluster)
        if not points["confidence"]:
            return cluster, None
        gaps = (f"{each} - {best}" for each in scores)
        odds = " + ".join(target.case([(f"{g} > {_NEGLIGIBLE}", f"EXP({g})")], "0") for g in gaps)
        return cluster, target.let("confidence", target.case([(is_empty, "0")], f"1 / ({odds})"))

    def _added(self, totals: list[Code], terms: list[list[Code]]) -> list[Code]:
        """Each term has an entry for each total, which is empty if it adds nothing."""
        names = [n if isinstance(n, str) else f"points {n}" for n in self._points["totals"]]
        return self._summed(names, totals, terms)

    def _summed(self, names: list[str], sums: list[Code], terms: list[list[Code]]) -> list[Code]:
        for some in spans(len(terms), _TERMS_AT_ONCE):
            codes = [" + ".join(filter(None, own)) for own in zip(sums, *terms[some], strict=True)]
            sums = [self._target.let(name, code) for name, code in zip(names, codes, strict=True)]
        return sums

    def _of_values(self) -> Iterable[list[Code]]:
        reader = self._reader
        for name, points in ((each["column"], each["points"]) for each in self._points["values"]):
            if reader.is_set(name):
                yield from (
                    _times(reader.tick(name, option), own) for option, own in points.items()
                )
                continue
            rows = {key: own for value, own in points.items() for key in reader.keys(name, value)}
            found = self._target.looked_up(f"{name} points", reader.key(name), rows)
            is_used = (any(each) for each in zip(*points.values(), strict=True))
            yield [code if used else "" for code, used in zip(found, is_used, strict=True)]

    def _of_families(self) -> Iterable[list[Code]]:
        for family in self._points["families"]:
            test = self._target.any_of(list(map(self._reader.meets, family["any"])))
            yield _times(self._flag("any ticked", test), family["points"])

    def _flag(self, name: str, test: Code) -> Code:
        return self._target.let(name, self._target.case([(test, "1")], "0"))

    def _of_ratings(self, battery: Plain) -> Iterable[list[Code]]:
        target, items, most = self._target, battery["items"], battery["most_rating"]
        answers = [self._step(each["column"], each["steps"]) for each in items]
        gaps = [
            [has, f"{step} - {has} * {literal(each['mean'])}"]
            for each, (has, step) in zip(items, answers, strict=True)
        ]
        count, total = self._summed(["items", "steps"], ["0", "0"], gaps)
        # SQL would round a quotient of whole numbers.
        mean = target.case([(f"{count} > 0", f"1.0 * {total} / {count}")], "0")
        level = target.let("level", mean)
        squares = [[f"{has} * ({step} - {level}) * ({step} - {level})"] for has, step in answers]
        [total] = self._summed(["squares"], [literal(battery["prior_squares"])], squares)
        n_items = f"{count} + {literal(battery['prior_items'])}"
        reach = target.let("reach", f"SQRT(1.0 * {total} / ({n_items}))")
        ratings = [
            target.let(
                f"{each['column']} rating",
                f"(({step} - {level}) / {reach} - {literal(each['centre'])}) / "
                + literal(each["spread"]),
            )
            for each, (_, step) in zip(items, answers, strict=True)
        ]
        for each, (has, _), rating in zip(items, answers, ratings, strict=True):
            ends = [(f"{rating} > {most}", str(most)), (f"{rating} < -{most}", literal(-most))]
            rating = target.let(f"{each['column']} capped", target.case(ends, rating))
            yield [
                f"{has} * ({literal(c)} + {rating} * {literal(b)})" if c or b else ""
                for c, b in zip(each["constant"], each["linear"], strict=True)
            ]

    def _step(self, name: str, steps: Mapping[str, float]) -> list[Code]:
        """Whether a row's answer is on the scale, and its step or else 0."""
        reader = self._reader
        rows = {key: [1, step] for value, step in steps.items() for key in reader.keys(name, value)}
        found = self._target.looked_up(f"{name} steps", reader.key(name), rows)
        return list(map(self._target.let, (f"{name} has step", f"{name} step"), found))

    def _of_numbers(self) -> Iterable[list[Code]]:
        target, numbers = self._target, {each["column"]: each for each in self._points["numbers"]}
        has, scores = {}, {}
        for name, each in numbers.items():
            number = self._reader.number(name)
            test = target.is_number(number)
            if spike := each["spike"]:
                is_spike = target.all_of([test, f"{number} = {literal(spike['number'])}"])
                yield _times(self._flag(f"{name} is usual", is_spike), spike["points"])
                test = target.all_of([test, f"{number} <> {literal(spike['number'])}"])
            has[name] = self._flag(f"{name} has score", test)
            score = target.case([(test, target.on_curve(number, each["curve"]))], "0")
            scores[name] = target.let(f"{name} score", score)
        filled = dict(scores)
        turns = sorted(
            (n for n in numbers if numbers[n]["fill"]), key=lambda n: numbers[n]["fill_turn"]
        )
        for name in turns * self._points["fill_sweeps"]:
            guess = _weighted(filled, numbers[name]["fill"])
            guess = target.case([(f"{has[name]} = 1", scores[name])], guess)
            filled[name] = target.let(f"{name} filled", guess)
        for name, each in numbers.items():
            rest = scores[name]
            if each["slopes"]:
                rest = target.let(f"{name} rest", f"{rest} - ({_weighted(filled, each['slopes'])})")
            yield [
                f"{has[name]} * ({literal(c)} + {rest} * ({literal(b)} + {rest} * {literal(a)}))"
                if c or b or a
                else ""
                for c, b, a in zip(each["constant"], each["linear"], each["square"], strict=True)
            ]


def _times(flag: Code, points: Sequence[float]) -> list[Code]:
    return [f"{flag} * {literal(each)}" if each else "" for each in points]


def _weighted(steps: Mapping[str, Code], weights: Mapping[str, float]) -> Code:
    return " + ".join(f"{steps[name]} * {literal(weight)}" for name, weight in weights.items())
