"""Reads an expression, loosest operator first, and writes it for kglite."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from graphclust.stores.embedded.rewriting import functions, operators, regexes, terms
from graphclust.stores.embedded.rewriting.collected import Held
from graphclust.stores.embedded.rewriting.defects import refuse
from graphclust.stores.embedded.rewriting.operators import condition
from graphclust.stores.embedded.rewriting.terms import BOOLEAN, LIST, MAP, STRING, Term, Types
from graphclust.stores.embedded.rewriting.tokens import Tokens

T = TypeVar("T")

_COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=")
_ARITHMETIC = (("+", "-", "||"), ("*", "/", "%"), ("^",))
_TYPE_WORDS = re.compile(
    r"ANY|NOTHING|NULL|NOT|BOOL(EAN)?|STRING|VARCHAR|INT(EGER)?|SIGNED|FLOAT|LOCAL|ZONED|DATE"
    r"|(DATE)?TIME|DURATION|POINT|NODE|RELATIONSHIP|MAP|PATH|LIST|ARRAY|PROPERTY|VALUE|[<|]"
)


class Expressions(Tokens, ABC):
    """``stored`` has the types in the loaded graph of each property."""

    def __init__(self, cypher: str, parameters: Mapping[str, Any], stored: Mapping[str, Types]):
        super().__init__(cypher)
        self._parameters, self._stored = parameters, stored
        calls = re.search(rf"(?i)\b({functions.MAKE_TIMES}) [(.]", " ".join(self.tokens))
        self.has_times = bool(calls)
        self.anything = terms.ANY if calls else terms.ANY - terms.TIME
        self.scope: dict[str, Term] = {}
        # In an ORDER BY, the columns by their expressions. kglite sorts only by a column's name.
        self.columns: dict[tuple[str, ...], Term] = {}
        # Each variable that has been read outside an aggregate, as kglite knows it.
        self.used: list[str] = []
        # Those of the column being read, in which each stands as `_all[n]`.
        self.aggregates: list[str] = []

    @abstractmethod
    def pattern(self) -> str: ...

    @abstractmethod
    def subquery(self) -> str: ...

    def expression(self, joints: tuple[str, ...] = ("OR", "XOR", "AND")) -> Term:
        if not joints:
            if self.take("NOT"):
                return Term(f"NOT {condition(self.expression(()))}", BOOLEAN)
            return self._comparison()
        start = self.at
        parts = self.several(lambda: self.expression(joints[1:]), joints[0])
        if len(parts) == 1:
            return parts[0]
        text = f" {joints[0]} ".join(condition(part).text for part in parts)
        return self._as_column(start, Term(text, BOOLEAN))

    def where(self) -> str:
        return f" WHERE {condition(self.expression())}" if self.take("WHERE") else ""

    def several(self, read: Callable[[], T], joint: str = ",", end: str = "") -> list[T]:
        if end and self.take(end):
            return []
        found = [read()]
        while self.take(joint):
            found.append(read())
        if end:
            self.expect(end)
        return found

    def entry(self) -> tuple[str, Term]:
        key = self.name()
        self.expect(":")
        return key, self.expression()

    def _labels(self) -> str:
        """A label expression. A bar that is followed by more than a label ends it."""
        text = ""
        while self.peek() in (":", "&") or (self.sees("|") and self._sees_label(1)):
            text += self.next() + self.take(":") + self.take("!")
            text += self.next() if self.peek().startswith("$") else self.name()
        return text

    def bind(self, name: str, types: Types) -> None:
        self.scope[self.meant(name)] = Term(name, types)

    def read(self, variable: str) -> Term:
        term = self.scope[variable]
        return term._replace(text=term.constant.whole) if isinstance(term.constant, Held) else term

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is bound in here is unknown afterwards."""
        scope, columns = self.scope, self.columns
        self.scope = dict(scope)
        yield
        self.scope, self.columns = scope, columns

    def _sees_label(self, ahead: int) -> bool:
        is_name = self.sees_name(ahead) and self.peek(ahead + 1) not in (".", "(", "{", "WHEN")
        return is_name and self.meant(self.tokens[self.at + ahead]) not in self.scope

    def _as_column(self, start: int, term: Term) -> Term:
        return self.columns.get(tuple(self.tokens[start : self.at]), term) if self.columns else term

    def _comparison(self) -> Term:
        start, left, links = self.at, self._predicate(), []
        while sign := self.take(*_COMPARISONS).replace("!=", "<>"):
            right = self._predicate()
            links.append(operators.comparison(left, sign, right, has_times=self.has_times))
            left = right
        return self._as_column(start, Term(f"({' AND '.join(links)})", BOOLEAN) if links else left)

    def _predicate(self) -> Term:
        start, left = self.at, self._arithmetic()
        if sign := self.take("STARTS WITH", "ENDS WITH", "CONTAINS"):
            text = f"{left} {sign} {self._arithmetic()}"
        elif self.take("=~"):
            text = self._matching(left, self._arithmetic())
        elif self.take("IN"):
            items = self._arithmetic()
            if isinstance(items.constant, Held):
                text = items.constant.has(left)
            else:
                text = operators.membership(left, items, has_times=self.has_times)
        elif sign := self.take("IS NULL", "IS NOT NULL"):
            text = f"{left} {sign}"
        elif sign := self.take("::", "IS ::", "IS NOT ::", "IS TYPED", "IS NOT TYPED"):
            text = f"{left} {sign} {self._type()}"
        else:
            return left
        return self._as_column(start, Term(f"({text})", BOOLEAN))

    def _type(self) -> str:
        words: list[str] = []
        while (self.sees(">") and words.count("<") > words.count(">")) or (
            _TYPE_WORDS.fullmatch(self.peek())
            and (not self.sees("|") or _TYPE_WORDS.fullmatch(self.peek(1)))
        ):
            words.append(self.next())
        return " ".join(words)

    def _matching(self, text: Term, regex: Term) -> str:
        if isinstance(regex.constant, str):
            regex = Term(self.hidden(regexes.in_rust(regex.constant)), STRING)
        else:
            differs = "{} =~ " + self.hidden(regexes.MAY_DIFFER)
            regex = regex._replace(
                text=terms.once(
                    lambda x: terms.case((differs.format(x), refuse("regex")), otherwise=x), regex
                )
            )
        return terms.once(
            lambda x, y: terms.case((terms.has(x, STRING), f"{x} =~ {y}")), text, regex
        )

    def _arithmetic(self, level: int = 0) -> Term:
        if level == len(_ARITHMETIC):
            return self._signed()
        start, left = self.at, self._arithmetic(level + 1)
        while sign := self.take(*_ARITHMETIC[level]).replace("||", "+"):
            right = self._arithmetic(level + 1)
            if sign == "+" and type(left.constant) is type(right.constant) is str:
                left = self._constant(left.constant + right.constant)
            else:
                left = operators.arithmetic(left, sign, right)
            left = self._as_column(start, left)
        return left

    def _constant(self, text: str) -> Term:
        return Term(self.hidden(text), STRING, text)

    def _signed(self) -> Term:
        start = self.at
        if not (sign := self.take("-", "+")):
            return self._suffixed()
        term = operators.number(self._signed())
        if sign == "-":
            term = Term(f"(-{term})", term.types, term.constant and -term.constant)
        return self._as_column(start, term)

    def _suffixed(self) -> Term:
        start = self.at
        term = self._atom()
        while True:
            term = self._as_column(start, term)
            if self.take("."):
                term = self._property(term, self.name())
            elif self.take("["):
                term = self._subscript(term)
            elif self.sees(":"):
                term = Term(f"({term}{self._labels()})", BOOLEAN)
            else:
                return term

    def _property(self, owner: Term, written: str) -> Term:
        name = self.meant(written)
        if name == "tids":
            owner = terms.checked(owner, owner.types - terms.NODE, refuse("tids"))
        is_stored = owner.types <= terms.ENTITY
        types = self._stored.get(name, frozenset()) if is_stored else self.anything
        return Term(operators.property_of(owner, name, written), types)

    def _subscript(self, owner: Term) -> Term:
        first = None if self.sees("..") else self.expression()
        if first and self.take("]"):
            if isinstance(owner.constant, Held):
                return Term(owner.constant.element(first), self.anything)
            return Term(operators.element(owner, first), self.anything)
        self.expect("..")
        last = "" if self.sees("]") else self.expression()
        self.expect("]")
        return Term(f"{terms.checked(owner, LIST, refuse('list'))}[{first or ''}..{last}]", LIST)

    def _atom(self) -> Term:
        token = self.peek()
        if re.match(r"\.?\d", token):
            return _number(self.next())
        if re.match(r"'\d", token):
            return Term(self.next(), STRING, self.meant(token))
        if re.match(r"\$.", token):
            written = self.next()
            value = self._parameters.get(self.meant(written[1:]))
            types = frozenset() if value is None else terms.OF_PYTHON.get(type(value), terms.ANY)
            return Term(written, types, value)
        if self.take("TRUE", "FALSE", "NULL"):
            return Term(token, frozenset() if token == "NULL" else BOOLEAN)
        if self._sees_pattern():
            with self.nested():
                return Term(f"({self.pattern()})", BOOLEAN)
        if self.take("("):
            inside = self.expression()
            self.expect(")")
            needs_them = inside.types == BOOLEAN
            return inside._replace(text=f"({inside})") if needs_them else inside
        if self.take("["):
            return self._list()
        if self.take("{"):
            return Term(_map(self.several(self.entry, end="}")), MAP)
        return self._word()

    def _word(self) -> Term:
        if word := self.take("EXISTS {", "COUNT {", "COLLECT {"):
            types = {"EXISTS {": BOOLEAN, "COUNT {": terms.INTEGER}.get(word, LIST)
            return Term(f"{word} {self.subquery()} }}", types)
        if self.sees("CASE"):
            return self._case()
        if self.sees("REDUCE ("):
            return self._reduce()
        if word := self.take("ALL (", "ANY (", "NONE (", "SINGLE ("):
            with self.nested():
                text = f"{word.lower()}{self._each()}{self.where()}{self.expect(')')}"
            return Term(text, BOOLEAN)
        ahead = 1
        while self.peek(ahead) == "." and self.sees_name(ahead + 1):
            ahead += 2
        if self.sees_name() and self.peek(ahead) == "(":
            return self._call("".join(self.next() for _ in range(ahead)))
        if not self.sees_name():
            raise self.unexpected("a value")
        variable = self._variable()
        return self._map_projection(variable) if self.take("{") else variable

    def _variable(self) -> Term:
        name = self.name()
        if (key := self.meant(name)) not in self.scope:
            self.used.append(name)
            return Term(name, self.anything)
        self.used.append(self.scope[key].text)
        return self.read(key)

    def _sees_pattern(self, ahead: int = 0) -> bool:
        after_name = self.peek(ahead + 1 + self.sees_name(ahead + 1))
        if self.peek(ahead) != "(" or after_name not in (")", ":", "{", "WHERE"):
            return False
        after = self.past_bracket(ahead)
        return bool(re.match(r"<?-(\[|-[(>])", "".join(self.peek(after + n) for n in range(4))))

    def _list(self) -> Term:
        with self.nested():
            if self._sees_pattern(2 * (self.peek(1) == "=")):
                inside = self.pattern() + self.where()
            elif self.sees_name() and self.peek(1) == "IN":
                inside = self._each() + self.where()
            else:
                return Term(f"[{terms.listed(self.several(self.expression, end=']'))}]", LIST)
            inside += f" | {self.expression()}" if self.take("|") else ""
        return Term(f"[{inside}{self.expect(']')}", LIST)

    def _each(self) -> str:
        name = self.name()
        self.expect("IN")
        items = terms.checked(self.expression(), LIST, refuse("list"))
        return f"{self._local(name)} IN {items}"

    def _local(self, name: str) -> Term:
        """In ``[v IN collect(v) | v.value]``, ``v`` would stay the node that a pattern bound."""
        self.columns = {key: term for key, term in self.columns.items() if name not in key}
        term = self.scope[self.meant(name)] = Term(f"_local{self.at}", self.anything)
        return term

    def _reduce(self) -> Term:
        self.expect("REDUCE (")
        name, _, first, _ = self.name(), self.expect("="), self.expression(), self.expect(",")
        with self.nested():
            each, total, _ = self._each(), self._local(name).text + "_", self.expect("|")
            self.scope[self.meant(name)] = Term(total, self.anything)
            text = f"reduce({total} = {first}, {each} | {self.expression()}{self.expect(')')}"
        return Term(text, self.anything)

    def _case(self) -> Term:
        self.expect("CASE")
        subject = None if self.sees("WHEN") else self.expression()
        # Only here is kglite's own equality wrong, and so the subject worth repeating.
        is_repeated = subject and self.has_times
        text, types = f"CASE {subject if subject and not is_repeated else ''}", frozenset[str]()
        while self.take("WHEN"):
            test: object = self.expression() if subject else condition(self.expression())
            if subject and is_repeated and isinstance(test, Term):
                test = operators.comparison(subject, "=", test, has_times=True)
            _, result = self.expect("THEN"), self.expression()
            text, types = f"{text} WHEN {test} THEN {result}", types | result.types
        if self.take("ELSE"):
            result = self.expression()
            text, types = f"{text} ELSE {result}", types | result.types
        return Term(f"({text} {self.expect('END')})", types)

    def _map_projection(self, owner: Term) -> Term:
        """``x {.a}`` would be null, unless ``x`` is a node that a pattern binds."""

        def entry() -> tuple[str, Term]:
            if self.take(". *"):
                return "*", owner
            if self.take("."):
                return (key := self.name()), self._property(owner, key)
            return self.entry() if self.peek(1) == ":" else (self.tokens[self.at], self._variable())

        entries = dict(self.several(entry, end="}"))
        if not entries.pop("*", None):
            text = _map(list(entries.items()))
        elif entries:
            text = f"coalesce({owner} {{.*, {_map(list(entries.items()))[1:]}, {refuse('star')})"
        else:
            return functions.call("properties", [owner], is_distinct=False, anything=self.anything)
        return Term(terms.case((f"{owner} IS NOT NULL", text)), MAP)

    def _call(self, name: str) -> Term:
        self.expect("(")
        key, is_distinct = name.lower(), bool(self.take("DISTINCT"))
        n_used, is_star = len(self.used), self.take("* )")
        given = [Term("*", BOOLEAN)] if is_star else self.several(self.expression, end=")")
        if key == "exists" and len(given) == 1 and given[0].types == BOOLEAN:
            return given[0]
        if key == "size" and given and isinstance(given[0].constant, Held):
            return Term(given[0].constant.size, terms.INTEGER)
        if key == "nullif" and len(given) == 2:
            return given[0]._replace(text=terms.once(self._null_if, *given), constant=None)
        term = functions.call(name, given, is_distinct=is_distinct, anything=self.anything)
        if not re.fullmatch(functions.AGGREGATES, key):
            return term
        del self.used[n_used:]
        self.aggregates.append(term.text)
        return Term(f"_all[{len(self.aggregates) - 1}]", term.types)

    def _null_if(self, a: Term, b: Term) -> str:
        are_equal = operators.comparison(a, "=", b, has_times=self.has_times)
        return terms.case((are_equal, "null"), otherwise=a)


def _number(written: str) -> Term:
    plain = written.replace("_", "")
    if re.fullmatch(r"[\d.]*(\.\d+|\d[eE][-+]?\d+)", plain):
        return Term(plain, terms.FLOAT, float(plain))
    return Term(plain, terms.INTEGER, int(plain) if re.fullmatch(r"\d{1,19}", plain) else None)


def _map(entries: list[tuple[str, Term]]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in entries) + "}"
