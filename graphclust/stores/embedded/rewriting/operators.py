"""Cypher's operators, in the Cypher that gets the same answer from kglite.

In these and in `functions`, text that is all digits has double quotes. In single quotes it would
be taken for a hidden literal.
"""

from graphclust.stores.embedded.rewriting.defects import MADE_UP_KEYS, refusal, refuse
from graphclust.stores.embedded.rewriting.terms import (
    ANY,
    BOOLEAN,
    DURATION,
    ENTITY,
    FLOAT,
    INTEGER,
    LIST,
    MAP,
    MOMENT,
    NODE,
    NUMBER,
    PATH,
    RELATIONSHIP,
    STRING,
    TIME,
    ZONED,
    Term,
    Test,
    Types,
    both,
    case,
    checked,
    either,
    has,
    once,
)

# Java writes a float outside 0.001 to 10,000,000 as 1.5E-4. _n has the places of digits but 0.
_FLOAT_TEXT = (
    "CASE WHEN {0} = 0 OR toString({0}) = 'NaN' OR (abs({0}) >= 0.001 AND abs({0}) < 1e7) "
    "THEN toString({0}) WHEN abs({0}) = toFloat('inf') THEN CASE WHEN {0} < 0 THEN '-Infinity' "
    "ELSE 'Infinity' END ELSE [_s IN [toString(abs({0}))] | [_d IN [replace(_s, '.', '')] | "
    '[_n IN [[_i IN range(0, size(_d) - 1) WHERE substring(_d, _i, 1) <> "0"]] | '
    "CASE WHEN {0} < 0 THEN '-' ELSE '' END + substring(_d, _n[0], 1) + '.' + "
    'CASE WHEN size(_n) = 1 THEN "0" ELSE substring(_d, _n[0] + 1, _n[-1] - _n[0]) END + '
    "'E' + toString(size(split(_s, '.')[0]) - _n[0] - 1)][0]][0]][0] END"
)
# Neo4j always writes the seconds, and never a fraction's last zeros. _z counts those, of nine.
_MOMENT_TEXT = (
    "[_s IN [toString({0})] | CASE WHEN _s CONTAINS '.' THEN [_z IN [size([_i IN range(1, 8) "
    "WHERE {0}.nanosecond % toInteger(10 ^ _i) = 0])] | split(_s, '.')[0] + '.' + "
    "left(split(_s, '.')[1], 9 - _z) + substring(split(_s, '.')[1], 9 - _z / 3 * 3)][0] "
    "ELSE [_i IN [size(split(_s, ':')[0]) + 3] | CASE WHEN _i > size(_s) OR "
    "substring(_s, _i, 1) = ':' THEN _s ELSE left(_s, _i) + ':00' + substring(_s, _i) END][0] "
    "END][0]"
)


def text_of(x: Term) -> str:
    return case(
        (has(x, STRING | INTEGER | BOOLEAN | DURATION), f"toString({x})"),
        (f"{x} IS NULL", "null"),
        (has(x, FLOAT), _FLOAT_TEXT.format(x)),
        (has(x, MOMENT), _MOMENT_TEXT.format(x)),
        otherwise=refuse("string"),
    )


def condition(term: Term) -> Term:
    return checked(term, BOOLEAN, refuse("condition"))


def number(term: Term) -> Term:
    """kglite gives null for arithmetic on anything else."""
    return checked(term, NUMBER | DURATION, refuse("number"))


def arithmetic(a: Term, sign: str, b: Term) -> Term:
    if sign in "+-":
        types = a.types | b.types
        return Term(once(lambda a, b: _sum(a, sign, b), a, b), _result(a, b, types))
    a, b = number(a), number(b)
    if sign in "/%" and not b.constant:  # A fraction divided by zero would be null.
        b = b._replace(text=once(lambda x: case((f"{x} = 0", refuse("zero")), otherwise=x), b))
    return Term(f"({a} {sign} {b})", FLOAT if sign == "^" else _result(a, b, a.types | b.types))


def _result(a: Term, b: Term, types: Types) -> Types:
    return FLOAT if types <= NUMBER and FLOAT in (a.types, b.types) else types


def _sum(a: Term, sign: str, b: Term) -> str:
    def one_is(types: Types) -> Test:
        return sign == "+" and either(has(a, types), has(b, types))

    plain = f"({a} {sign} {b})"
    return case(
        (both(has(a, NUMBER), has(b, NUMBER)), plain),
        (both(sign == "+", has(a, STRING | INTEGER), has(b, STRING | INTEGER)), plain),
        (f"{a} IS NULL OR {b} IS NULL", "null"),
        (one_is(LIST), plain),
        (one_is(STRING), f"{text_of(a)} + {text_of(b)}"),
        (either(both(has(a, TIME), has(b, DURATION)), both(one_is(DURATION), one_is(TIME))), plain),
        otherwise=refuse("number"),
    )


def comparison(a: Term, sign: str, b: Term, *, has_times: bool) -> str:
    are_written = {type(a.constant), type(b.constant)} == {int, float}
    if are_written and a.constant != b.constant and a.constant - b.constant == 0:
        raise refusal("large")  # Neo4j rounds it for some signs, and not for others.
    if sign not in ("=", "<>"):
        return once(lambda a, b: _order(a, sign, b), a, b)
    if not has_times:
        return f"{a} {sign} {b}"
    return f"{'NOT ' * (sign == '<>')}({once(_equality, a, b)})"


def membership(item: Term, items: Term, *, has_times: bool) -> str:
    items = checked(items, LIST, refuse("list"))
    # A parameter holds no time, and only text is taken for one.
    suspect = MOMENT | LIST | MAP | (MOMENT if items.constant else STRING)
    if not has_times or item.types.isdisjoint(suspect):
        return f"{item} IN {items}"
    each = Term("_e", item.types | MOMENT | STRING)
    return once(
        lambda x, xs: f"({x} IN {xs} AND any(_e IN {xs} WHERE {_equality(x, each)}))",
        item,
        items,
    )


def _equality(a: Term, b: Term) -> str:
    """kglite takes a time to equal its text, and the same instant in another type or zone."""
    if not ((a.types | b.types) & MOMENT or a.types & b.types & (LIST | MAP)):
        return f"{a} = {b}"
    return f"{a} = {b} AND {group_key(a)} = {group_key(b)}"


def _order(a: Term, sign: str, b: Term) -> str:
    """kglite cannot order nodes, and orders a time with text or with a time of another type."""
    plain = f"{a} {sign} {b}"
    if not ((a.types | b.types) & MOMENT or a.types & b.types & (ENTITY | LIST | MAP | PATH)):
        return plain

    def are(types: Types) -> Test:
        return both(has(a, types), has(b, types))

    is_time = either(has(a, MOMENT), has(b, MOMENT))
    return case(
        (either(are(NUMBER), are(STRING)), plain),
        (f"{a} IS NULL OR {b} IS NULL", "null"),
        (either(are(NODE), are(RELATIONSHIP)), f"{identity(a)} {sign} {identity(b)}"),
        (both(is_time, f"valueType({a}) <> valueType({b})"), "null"),
        (are(ZONED), f"[{a}, {a}.offsetSeconds] {sign} [{b}, {b}.offsetSeconds]"),
        (both(are(LIST), f"valueType({a} + {b}) =~ '.*(DATE|TIME).*'"), refuse("parts")),
        (are(LIST | MAP | PATH), f"coalesce({plain}, {refuse('parts')})"),
        otherwise=plain,
    )


def identity(entity: Term) -> str:
    return f"toInteger(elementId({entity}))"


def is_stored(x: Term) -> Test:
    """Whether this is a node, a relationship, or a map of a node's properties."""
    is_copy = f"'title' IN keys({x}) AND {x}.title IS NULL AND {x}.id IS NOT NULL"
    return either(has(x, ENTITY), both(has(x, MAP), is_copy))


def property_of(owner: Term, name: str, written: str) -> str:
    """Nothing stored has the properties that kglite makes up."""

    def write(x: Term) -> str:
        is_made_up = has(x, RELATIONSHIP) if name == "id" else is_stored(x)
        return case((is_made_up, "null"), otherwise=f"{x}.{written}")

    return once(write, owner) if name in ("id", *MADE_UP_KEYS) else f"{owner}.{written}"


def element(owner: Term, key: Term) -> str:
    """``owner[key]``. Only a key that is text reads the owner twice, as that copies a list."""
    owner = checked(owner, LIST | MAP | ENTITY, refuse("list")) if owner.types == STRING else owner
    if owner.types <= LIST or key.types.isdisjoint(STRING):
        return f"{owner}[{key}]"

    def write(x: Term, k: Term) -> str:
        return case(
            (both(f"{k} = 'tids'", has(x, NODE)), refuse("tids")),
            (both(f"{k} IN {MADE_UP_KEYS}", is_stored(x)), "null"),
            (both(f"{k} = 'id'", has(x, RELATIONSHIP)), "null"),
            otherwise=f"{x}[{k}]",
        )

    return once(write, owner, key)


def group_key(x: Term, depth: int = 2) -> str:
    """The same just for equal values, also within lists and maps.

    kglite keeps 1 apart from 1.0, and joins times that differ only in type or zone.
    """
    branches: list[tuple[Test, str]] = [
        (has(x, x.types - FLOAT - MOMENT - LIST - MAP), x.text),
        (both(has(x, FLOAT), f"{x} % 1 = 0 AND abs({x}) < 9e18"), f"toInteger({x})"),
        (f"{x} IS NULL", "null"),
        (has(x, MOMENT), f"{{time: toString({x})}}"),
    ]
    if depth:
        name = f"_g{depth}"
        item, entry = (group_key(Term(each, ANY), depth - 1) for each in (name, f"{x}[{name}]"))
        branches += [
            # A comprehension copies the row for each item, so spare it where it changes nothing.
            (f"NOT valueType({x}) =~ '.*(FLOAT|DATE|TIME|MAP).*'", x.text),
            (has(x, LIST), f"[{name} IN {x} | {item}]"),
            (has(x, MAP), f"{{map: [{name} IN keys({x}) | [{name}, {entry}]]}}"),
        ]
    return case(*branches, otherwise=x)


def may_mix(term: Term) -> bool:
    """Whether a term may be 1 in one row and 1.0 in another."""
    return term.types >= NUMBER or bool(term.types & (LIST | MAP))
