"""Reads a query's clauses and patterns, and writes them for kglite."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from graphclust.errors import QueryError
from graphclust.stores.base import SHARED_LABEL, WRITE_REFUSED
from graphclust.stores.cypher_text import WRITING
from graphclust.stores.embedded.rewriting import collected, defects, operators, terms
from graphclust.stores.embedded.rewriting.collected import Held
from graphclust.stores.embedded.rewriting.defects import refusal, refuse
from graphclust.stores.embedded.rewriting.expressions import Expressions
from graphclust.stores.embedded.rewriting.terms import LIST, Term, Types, listed

_WAYS = {"ASC": "", "ASCENDING": "", "DESC": "DESC", "DESCENDING": "DESC", "": ""}


class Item(NamedTuple):
    """A column of a WITH or a RETURN."""

    name: str
    term: Term
    written: tuple[str, ...] = ()
    is_aggregate: bool = False
    reads: frozenset[str] = frozenset()


class Rewriter(Expressions):
    """Rewrites one query. With ``rows``, which runs a query, it puts long lists in ``lists``."""

    def __init__(
        self,
        cypher: str,
        parameters: Mapping[str, Any],
        stored: Mapping[str, Types],
        rows: collected.Rows | None = None,
    ) -> None:
        super().__init__(cypher, parameters, stored)
        self.lists: dict[str, Any] = {}
        self._rows = rows
        self._is_sorted = False
        # The variables that a subquery keeps past each WITH, and the lists that were looked at.
        self._imported: dict[str, Term] = {}
        self._tried: set[str] = set()
        # Of the MATCH being read: what it binds, and the conditions that leave its patterns.
        self._fresh: set[str] = set()
        self._moved: list[str] | None = None
        self._of_shortest: set[str] = set()

    def query(self) -> str:
        mode = self.take("EXPLAIN", "PROFILE")
        if {"UNION", "RAND", "RANDOMUUID", "PROFILE", "EXPLAIN"} & {*map(str.upper, self.tokens)}:
            self._rows = None
        text = self._union({}, is_outermost=True)
        if self.take(";") and self.peek():
            raise refusal("statements")
        if self.peek():
            raise self.unexpected("a clause")
        return f"{mode} {text}"

    def subquery(self) -> str:
        aggregates = self.aggregates
        with self.nested():
            self.columns = {}
            is_bare = self.sees("(") or self.peek(1) == "="
            text = self._match("", may_split=False) if is_bare else self._union(self.scope)
        self.expect("}")
        self.aggregates = aggregates
        return text

    def _union(self, imported: dict[str, Term], *, is_outermost: bool = False) -> str:
        outer, arms = self.scope, []
        self._imported, outer_imported = imported, self._imported
        joints: list[str] = []
        while True:
            self.scope = dict(outer)
            arms.append((self._clauses(is_outermost), self.scope))
            if not (joint := self.take("UNION ALL", "UNION DISTINCT", "UNION")):
                break
            joints.append(joint.removesuffix(" DISTINCT"))
        self._imported = outer_imported
        text = "".join(
            f"{arm} {joint} " for (arm, _), joint in zip(arms, [*joints, ""], strict=True)
        )
        for name, term in arms[0][1].items() if joints else ():
            types = (each[name].types for _, each in arms if name in each)
            self.scope[name] = Term(term.text, frozenset().union(*types))
        items = [Item(term.text, term) for term in self.scope.values()]
        if "UNION" in joints and any(operators.may_mix(item.term) for item in items):
            imports = f"WITH {listed(outer.values())} " if outer else ""
            return f"{imports}CALL (*) {{ {text} }} {self._grouped('RETURN', items, True)}"
        return text

    def _clauses(self, is_outermost: bool) -> str:
        text = ""
        while self.peek() not in ("", "}", ";", "UNION"):
            if word := self.take("WITH", "RETURN"):
                text += self._projection(word)
                if word == "RETURN":
                    if self.sees("ORDER BY") or self.sees("SKIP"):
                        raise refusal("sort")
                    break
            elif self.peek() in ("ORDER", "SKIP", "OFFSET", "LIMIT"):
                text += f"WITH *{self._sorting()}"
            else:
                text = self._with_lists_held(text) if is_outermost else text
                text += self._reading(is_outermost)
            text += " "
        return text

    def _reading(self, is_outermost: bool) -> str:
        if word := self.take("MATCH", "OPTIONAL MATCH"):
            return self._match(word, may_split=is_outermost and word == "MATCH")
        if self.take("UNWIND"):
            is_range = self.sees("RANGE (") and self.peek(self.past_bracket(1)) == "AS"
            items, _ = self.expression(), self.expect("AS")
            self.bind(name := self.name(), terms.INTEGER if is_range else self.anything)
            # Text in square brackets would be unwound as a list.
            as_list = terms.once(
                lambda x: terms.case(
                    (terms.both(terms.has(x, terms.STRING), f"{x} IS NOT NULL"), f"[{x}]"),
                    otherwise=x,
                ),
                items,
            )
            return f"UNWIND {as_list} AS {name}"
        if word := self.take("CALL", "OPTIONAL CALL"):
            return f"{word} {self._call_subquery()}"
        if self.sees("LOAD CSV"):
            raise refusal("procedure")
        if self.take("FINISH"):
            return "FINISH"
        if self.take(*WRITING):
            raise QueryError(WRITE_REFUSED)
        raise self.unexpected("a clause")

    def _call_subquery(self) -> str:
        outer, imports = self.scope, ""
        if self.take("( * )"):
            imports = "(*)"
        elif self.take("("):
            names = self.several(self.name, end=")")
            imports, meant = f"({listed(names)})", set(map(self.meant, names))
            self.scope = {name: term for name, term in outer.items() if name in meant}
        elif not self.sees("{ WITH"):
            self.scope = {}
        if not self.take("{"):
            raise refusal("procedure")
        text = f"{imports} {{ {self._union(self.scope if imports else {})} {self.expect('}')}"
        self.scope = outer | self.scope
        return text

    def _with_lists_held(self, start: str) -> str:
        # A comprehension reads the whole list anyway.
        rest = re.sub(
            r"(?i)(\[|(all|any|none|single) \() \S+ IN ", "", " ".join(self.tokens[self.at :])
        )
        for key, term in self.scope.items():
            use = rf"(?i)\b(IN|size \() {term}(?!\w)|(?<!\w){term} \["
            if not self._rows or term.types != LIST or key in self._tried or term.constant:
                continue
            self._tried.add(key)
            stem = f"_list{len(self.lists)}"
            if re.search(use, rest) and (
                found := collected.hold(start, term.text, stem, self._rows)
            ):
                held, number, parameters = found
                self.lists |= parameters
                others = (each for each in self.scope.values() if each is not term)
                start += f"WITH {listed([*others, f'{number} AS {term}'])} "
                self.scope[key] = term._replace(constant=held)
        return start

    def _match(self, word: str, *, may_split: bool) -> str:
        outer = self._fresh, self._moved, self._of_shortest
        self._fresh, self._moved, self._of_shortest = set(), [], set()
        conditions, of_shortest = self._moved, self._of_shortest
        parts = self.several(self._path)
        self._fresh, self._moved, self._of_shortest = outer
        n_used = len(self.used)
        if self.take("WHERE"):
            conditions.append(operators.condition(self.expression()).text)
        if of_shortest.intersection(self.used[n_used:]):
            raise refusal("shortest")
        tests = conditions if len(conditions) == 1 else [f"({each})" for each in conditions]
        where = f" WHERE {' AND '.join(tests)}" if tests else ""
        # kglite joins by an index only across clauses. Those may repeat a relationship, though.
        is_split = may_split and sum(bool(re.search(r"\)<?-", part)) for part in parts) < 2
        text = (" MATCH " if is_split else ", ").join(parts) + where
        names = [m[1] for part in parts if (m := re.match(r"(\S+) = allShortestPaths", part))]
        return "".join(self._paths_counted(name, text) for name in names) + f"{word} {text}"

    def _paths_counted(self, path: str, match: str) -> str:
        verdict = terms.case((f"_n >= {defects.MOST_SHORTEST_PATHS}", refuse("paths")))
        return (
            f"CALL (*) {{ MATCH {match} WITH nodes({path})[0] AS _a, nodes({path})[-1] AS _b, "
            f"count(*) AS _n RETURN count({verdict}) AS _checked{self.at} }} "
        )

    def pattern(self) -> str:
        outer = self._fresh, self._moved
        self._fresh, self._moved = set(), None
        text = self._path()
        self._fresh, self._moved = outer
        return text

    def _path(self) -> str:
        name = ""
        if self.peek(1) == "=":
            self.bind(name := self.name(), terms.PATH)
            self.expect("=")
        search = self.take("SHORTESTPATH (", "ALLSHORTESTPATHS (")
        text = self._element("(", ")")
        while self.sees("-") or self.sees("< -"):
            text += self.take("<") + self.expect("-")
            if self.sees("["):
                if search and self.sees_name(1):
                    self._of_shortest.add(self.tokens[self.at + 1])
                text += (link := self._element("[", "]"))
                if search and "{" in link:
                    raise refusal("shortest")
            text += self.expect("-") + self.take(">") + self._element("(", ")")
        if search:
            name = name or f"_path{self.at}"
            self._of_shortest.add(name)
            function = "allShortestPaths" if search.startswith("ALL") else "shortestPath"
            text = f"{function}({text}{self.expect(')')}"
        return f"{name} = {text}" if name else text

    def _element(self, opening: str, closing: str) -> str:
        """A node or a relationship of a pattern."""
        self.expect(opening)
        name = self.name() if self.sees_name() else ""
        # Every node has the shared label, and kglite uses no index for a node with two.
        labels = re.sub(rf"^:{SHARED_LABEL}[:&](?=\w+$)", ":", self._labels_in_pattern())
        hops = self._hops()
        if name:
            if (key := self.meant(name)) not in self.scope:
                self._fresh.add(name)
                self.bind(
                    name, terms.NODE if opening == "(" else LIST if hops else terms.RELATIONSHIP
                )
            self.used.append(name := self.scope[key].text)
        kept = (
            self.several(lambda: self._wanted("" if hops else name), end="}")
            if self.take("{")
            else []
        )
        properties = f" {{{listed(filter(None, kept))}}}" if any(kept) else ""
        return f"{opening}{name}{labels}{hops}{properties}{self.expect(closing)}"

    def _labels_in_pattern(self) -> str:
        text = ""
        while self.peek() not in (")", "]", "{", "*", "WHERE") and (text or self.sees(":")):
            text += "".join(self.next() for _ in range(self.past_bracket()))
        return text

    def _hops(self) -> str:
        def count() -> str:
            return self.next() if self.peek().isdecimal() else ""

        if not self.take("*"):
            return ""
        least = count()
        most = count() if self.take("..") else least
        return f"*{least or 1}..{most or defects.ALL_HOPS}"

    def _wanted(self, owner: str) -> str:
        """A property in a pattern. kglite matches nothing if it reads what its clause binds."""
        earlier, n_used = {term.text for term in self.scope.values()} - self._fresh, len(self.used)
        key, value = self.entry()
        if self.meant(key) in ("tids", *defects.MADE_UP_KEYS):
            return "id: null" if self.meant(key) != "tids" else f"id: {refuse('tids')}"
        if value.types & terms.MOMENT:  # Nothing stored is a time, but its text would match.
            write = lambda x: terms.case((terms.has(x, terms.MOMENT), "null"), otherwise=x)  # noqa: E731
            value = value._replace(text=terms.once(write, value))
        if all(each in earlier or each.startswith("_local") for each in self.used[n_used:]):
            return f"{key}: {value}"
        if not owner or self._moved is None:
            raise refusal("inline")
        self._moved.append(f"{owner}.{key} = {value}")
        return ""

    def _projection(self, word: str) -> str:
        is_distinct, is_star = bool(self.take("DISTINCT")), self.take("*")
        items = self.several(self._item) if not is_star or self.take(",") else []
        if word == "WITH" and not all(item.name for item in items):
            raise self.unexpected("AS and a name for each expression")
        # kglite may give two different expressions one name.
        items = [each._replace(name=each.name or f"_column{n}") for n, each in enumerate(items)]
        if is_star:
            others = self.scope.keys() - self._imported - {self.meant(each.name) for each in items}
            items[:0] = [Item(self.scope[key].text, self.read(key)) for key in sorted(others)]
        loose = {term.text for key, term in self.scope.items() if key not in self._imported}
        loose = loose.difference(*({i.name, *i.reads} for i in items if not i.is_aggregate))
        if any(loose & item.reads for item in items):
            raise refusal("grouping")
        scope = {}
        for at, (name, term, *_) in enumerate(items):
            known = term.constant if word == "WITH" else None
            if isinstance(known, Held):  # Only its number is handed on.
                items[at] = Item(name, Term(known.number, terms.INTEGER))
                known = replace(known, number=name)
            known = known if isinstance(known, Held | str) else None
            scope[self.meant(name)] = Term(name, term.types, known)
        text = self._grouped(word, items, is_distinct)
        self.columns = {i.written: Term(i.name, i.term.types) for i in items if i.written[1:]}
        self.scope |= scope
        text += self._sorting()
        self.columns = {}
        text += self.where() if word == "WITH" else ""
        self.scope = self._imported | scope if word == "WITH" else scope
        return text

    def _item(self) -> Item:
        start, n_used, self.aggregates = self.at, len(self.used), []
        is_named = self.sees_name() and self.meant(self.tokens[start]) in self.scope
        term = self.expression()
        written = tuple(self.tokens[start : self.at])
        is_named &= written[1:2] in ((), ("{",))
        name = self.name() if self.take("AS") else written[0] * is_named
        if term.text == "_all[0]":
            term = term._replace(text=self.aggregates[0])
        elif self.aggregates:  # kglite refuses them in a CASE, but not in a list that it reads.
            term = term._replace(text=f"[_all IN [[{listed(self.aggregates)}]] | {term}][0]")
        return Item(name, term, written, bool(self.aggregates), frozenset(self.used[n_used:]))

    def _grouped(self, word: str, items: list[Item], is_distinct: bool) -> str:
        is_grouped = is_distinct or any(item.is_aggregate for item in items)
        columns, keys = [], list[str]()
        for name, term, _, is_aggregate, _ in items:
            text = term.text
            if is_grouped and not is_aggregate and operators.may_mix(term):
                keys.append(f"{terms.once(operators.group_key, term)} AS _key{len(keys)}")
                text = f"head(collect({text}))"
            elif is_grouped and self._is_sorted and re.fullmatch(r"[\w`]+\.[\w`]+", text):
                text = f"coalesce({text})"  # Grouped by a bare property, rows lose their order.
            columns.append(text if text == name else f"{text} AS {name}")
        if keys:
            return f"WITH {listed(keys + columns)} {word} {listed(item.name for item in items)}"
        return f"{word} {'DISTINCT ' * is_distinct}{listed(columns) or '*'}"

    def _sorting(self) -> str:
        text = ""
        if self.take("ORDER BY"):
            keys = self.several(lambda: f"{self.expression()} {_WAYS[self.take(*_WAYS)]}")
            if any("_all[" in key for key in keys):
                raise refusal("grouping")
            text, self._is_sorted = f" ORDER BY {listed(keys)}", True
        for words in ("SKIP", "OFFSET"), ("LIMIT",):
            text += f" {words[0]} {self.expression()}" if self.take(*words) else ""
        return text
