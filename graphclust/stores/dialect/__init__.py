"""Keeps the embedded engine from answering a query wrongly.

GraphQLite 0.12 accepts some Cypher that it then gets wrong, without an error. Each such form is
rewritten here to one that it gets right, or refused. All were found by running the same queries
on Neo4j: see tests/stores/test_both_engines.py.
"""

from graphclust.stores.dialect.expressions import rewrite_expressions
from graphclust.stores.dialect.patterns import rewrite_match
from graphclust.stores.dialect.projections import name_columns, rewrite_projection
from graphclust.stores.dialect.subpatterns import rewrite_subpatterns
from graphclust.stores.dialect.syntax import Names, clauses, variables


def check(cypher: str) -> str:
    """Give Cypher that means the same and that the engine gets right, or raise `QueryError`."""
    names = Names()
    text = names.hide(cypher).strip().removesuffix(";")
    text = "".join(str(name_columns(clause, names)) for clause in clauses(text))
    text = rewrite_expressions(rewrite_subpatterns(text, names))
    mended = ""
    for clause in clauses(text):
        if clause.keyword in ("MATCH", "OPTIONAL MATCH"):
            mended += str(rewrite_match(clause, variables(mended), names))
        elif clause.keyword in ("WITH", "RETURN"):
            mended += "".join(map(str, rewrite_projection(clause, mended, names)))
        else:
            mended += str(clause)
    return names.restore(mended)
