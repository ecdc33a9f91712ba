"""Seeded, random Cypher over the schema: patterns, filters, groups, lists and subqueries."""

import random

# Each label's numbers and texts. Some nodes lack `key`, and none has a `name` but as listed.
PROPERTIES = {
    "Dataset": (["rows", "columns"], ["name"]),
    "Attribute": (["position"], ["name", "kind"]),
    "Value": (["support"], ["value", "attribute", "name"]),
    "Run": (["clusters", "coverage", "purity"], ["algorithm", "dataset"]),
    "Cluster": (["number", "support", "lift"], ["description", "run", "title"]),
    "Record": (["tid"], ["key", "dataset"]),
}
STEPS = [
    ("Dataset", "HAS_ATTRIBUTE", "Attribute"),
    ("Attribute", "HAS_VALUE", "Value"),
    ("Dataset", "HAS_RUN", "Run"),
    ("Run", "FOUND", "Cluster"),
    ("Value", "LINKED", "Value"),
    ("Cluster", "INCLUDES", "Value"),
    ("Cluster", "SPANS", "Attribute"),
    ("Record", "HAS", "Value"),
    ("Record", "MEMBER_OF", "Cluster"),
]
TEXTS = ["cat", "dog", "4", "true", "[1, 5)", "farm", "École", "legs", "click", "003", "a", "f"]


class Writer:
    """Writes one query. ``nodes`` are the node variables in scope, with their labels."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.nodes, self.count = {}, 0

    def chance(self, share):
        return self.random.random() < share

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def property(self, is_text, node=None):
        node = node or self.pick(list(self.nodes))
        return f"{node}.{self.pick(PROPERTIES[self.nodes[node]][is_text])}"

    def new_node(self, label, is_labelled=True):
        name, (numbers, texts) = self.name("n"), PROPERTIES[label]
        self.nodes[name] = label
        labels = self.pick([f":{label}", f":GraphClust:{label}"]) if is_labelled else ""
        inline = self.pick(
            [f"{texts[0]}: '{self.pick(TEXTS)}'", f"{numbers[0]}: {self.pick([0, 1, 2])}"]
        )
        return f"({name}{labels}{f' {{{inline}}}' if self.chance(0.06) else ''})"

    def step_from(self, label):
        """A relationship and the node beyond it."""
        source, type_, target = self.pick([step for step in STEPS if label in step[::2]])
        is_typed = self.chance(0.85)
        inside = f"[:{type_}]" if is_typed else self.pick(["", f"[{self.name('r')}]"])
        arrow = f"-{inside}->" if source == label else f"<-{inside}-"
        if self.chance(0.15):
            arrow = arrow.strip("<>")
        other = target if source == label else source
        return arrow + self.new_node(other, not is_typed or self.chance(0.6))

    def pattern_from(self, node, steps=1):
        text, label = f"({node})", self.nodes[node]
        for _ in range(steps):
            text += self.step_from(label)
            label = list(self.nodes.values())[-1]
        return text

    def subquery(self, node=None):
        outer = dict(self.nodes)
        pattern = self.pattern_from(node or self.pick(list(outer)))
        inner = list(self.nodes)[-1]
        where = f" WHERE {self.comparison(inner)}" if self.chance(0.5) else ""
        item = self.property(False, inner)
        self.nodes = outer
        return pattern + where, item

    def number(self):
        x = self.property(False)
        forms = [x, x, x, f"{x} * 2 - 1", f"{x} / 3", f"toInteger({x}) % 4", f"round({x} / -2.0)"]
        forms += [f"abs({x} - 10)", f"coalesce({x}, -1)", f"size({self.property(True)})"]
        forms += [f"1.0 * {x} / ({self.property(False)} + 1)", f"COUNT {{ {self.subquery()[0]} }}"]
        return self.pick(forms)

    def text(self):
        x = self.property(True)
        forms = [x, x, x, f"toUpper({x})", f"left({x}, 2)", f"{x} + '!'", f"coalesce({x}, 'none')"]
        forms += [
            f"replace({x}, 'a', 'o')",
            f"CASE WHEN {self.comparison()} THEN {x} ELSE 'no' END",
        ]
        return self.pick(forms)

    def comparison(self, node=None):
        x, text, word = self.property(False, node), self.property(True, node), self.pick(TEXTS)
        n, operator = self.pick([0, 1, 2, 9, 20, 30]), self.pick(["=", "<>", "<", "<=", ">", ">="])
        return self.pick(
            [
                f"{x} {operator} {n}",
                f"{x} {operator} {self.property(False)}",
                f"{text} {operator} '{word}'",
                f"{text} {self.pick(['CONTAINS', 'STARTS WITH', 'ENDS WITH'])} '{word}'",
                f"{text} IN {self.random.sample(TEXTS, 4)}",
                f"{x} IN [{n}, 3, {self.pick(['null', '21'])}]",
                f"{text} IS {self.pick(['', 'NOT '])}NULL",
                f"{text} =~ '.*[aeo].'",
                f"0 < {x} <= {n + 1}",
            ]
        )

    def condition(self):
        one, other = self.comparison(), self.comparison()
        exists = f"EXISTS {{ {self.subquery()[0]} }}"
        forms = [one, one, f"NOT {one}", f"{one} OR {other}", f"NOT ({one} AND {other})"]
        return self.pick(
            [*forms, f"({one}) XOR ({other})", exists, f"NOT {exists}", f"{one} OR {exists}"]
        )

    def where(self, share=0.5):
        return f" WHERE {self.condition()}" if self.chance(share) else ""

    def aggregate(self):
        node, x, text = self.pick(list(self.nodes)), self.property(False), self.property(True)
        forms = ["count(*)", f"count({node})", f"count(DISTINCT {node})", f"count(DISTINCT {text})"]
        forms += [f"{name}({x})" for name in ("sum", "min", "max", "avg", "count")]
        forms += [
            f"min({text})",
            f"max({text})",
            f"size(collect(DISTINCT {x}))",
            f"sum({x}) + count(*)",
        ]
        return self.pick([*forms, f"sum(CASE WHEN {self.comparison()} THEN 1 ELSE 0 END)"])

    def clause(self):
        node = self.pick(list(self.nodes))
        match self.random.randrange(8):
            case 0 | 1:
                return f"MATCH {self.pattern_from(node)}{self.where()}"
            case 2 | 3:
                steps = self.pick([1, 1, 2])
                return f"OPTIONAL MATCH {self.pattern_from(node, steps)}{self.where(0.4)}"
            case 4:
                order = f"{self.property(False, node)} {self.pick(['', 'DESC'])}, {node}.id"
                self.nodes = {node: self.nodes[node]}
                cut = f"{self.pick(['', 'SKIP 1 '])}LIMIT {self.pick([1, 3, 9])}"
                return f"WITH DISTINCT {node} ORDER BY {order} {cut}{self.where(0.3)}"
            case 5:
                test = self.pick(["> 1", "= 1", "< 9"])
                total, name = (
                    self.pick(["count(*)", f"count(DISTINCT {self.pick(list(self.nodes))})"]),
                    self.name("x"),
                )
                self.nodes = {node: self.nodes[node]}
                return f"WITH {node}, {total} AS {name} WHERE {name} {test}"
            case 6:
                label, name = self.nodes[node], self.name("n")
                self.nodes = {name: label}
                found = f"collect({self.pick(['', 'DISTINCT '])}{node})"
                return f"WITH {found} AS found UNWIND found AS {name}"
        pattern, item = self.subquery(node)
        name = self.name("x")
        call = f"CALL ({node}) {{ MATCH {pattern} RETURN max({item}) AS {name} }}"
        return f"{call} WITH * WHERE {name} > 1"

    def ending(self):
        items = [self.pick([self.number, self.text])() for _ in range(self.pick([1, 2]))]
        match self.random.randrange(9):
            case 7:
                node = self.pick(list(self.nodes))
                shown = f"{node} {{.id, x: {self.property(self.chance(0.5), node)}}}"
                listed = f"[{node} IN collect({node}) WHERE {node}.id > '' | {shown}]"
                return (
                    f"WITH DISTINCT {node} ORDER BY {node}.id RETURN {self.pick([shown, listed])}"
                )
            case 8:
                x = self.property(False)
                return f"RETURN {self.pick([f'DISTINCT {x}', f'{x}, count(*)'])} ORDER BY -{x}"
            case 5:
                name, limit = self.pick([*self.nodes, "x"]), self.pick([1, 9])
                return (
                    f"WITH {self.pick(['', 'DISTINCT '])}{self.number()} AS {name} "
                    f"WHERE {name} > {limit} RETURN {name}, count(*) ORDER BY {name}"
                )
            case 6:
                total, other = self.aggregate(), f"sum({self.number()})"
                return (
                    f"WITH {items[0]} AS k, {total} AS n, {other} AS m "
                    "RETURN k, n, CASE WHEN sum(m) > 9 THEN count(*) END ORDER BY k"
                )
            case 0:
                items = [self.aggregate(), self.aggregate()]
            case 1 | 2:
                items.append(self.aggregate())
            case 3:
                value, key = self.property(self.chance(0.5)), self.property(True)
                order = f"{value} {self.pick(['', 'DESC'])}"
                listed = f"collect({self.pick(['', 'DISTINCT '])}{value}){self.pick(['', '[..2]'])}"
                carried = ", ".join(self.nodes)
                return f"WITH {carried} ORDER BY {order} RETURN {key} AS a, {listed} AS b"
        names = [f"c{at}" for at in range(len(items))]
        if self.chance(0.2):  # an alias may hide a variable
            names[-1] = self.pick(list(self.nodes))
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, names, strict=True))
        if self.chance(0.3) and len(set(items)) == len(items) and "{" not in listed:
            listed, names = ", ".join(items), items
        order = ", ".join(f"{name}{self.pick(['', ' DESC'])}" for name in names)
        rest = self.pick(["", f" ORDER BY {order}", f" ORDER BY {order} LIMIT 4"])
        return f"RETURN {self.pick(['', '', 'DISTINCT '])}{listed}{rest}"

    def query(self):
        label = self.pick(list(PROPERTIES))
        first = self.new_node(label)
        steps = "".join(self.pattern_from("n1", self.pick([0, 1, 1, 2])).removeprefix("(n1)"))
        branch = f", {self.pattern_from('n1')}" if self.chance(0.15) else ""
        parts = [f"MATCH {first}{steps}{branch}{self.where()}"]
        parts += [self.clause() for _ in range(self.pick([0, 1, 1, 2])) if len(self.nodes) < 4]
        return " ".join([*parts, self.ending()])


def generated_query(seed):
    return Writer(seed).query()
