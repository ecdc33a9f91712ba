"""Rewrites a query so that kglite 0.21 answers it as Neo4j would, or refuses it.

`clauses` and `expressions` read the query by Cypher's grammar, and write it out again. Each
expression becomes a `terms.Term`, which knows the types that it can have. Those follow from
literals, operators, patterns and the loaded columns, and never from a name. Where they leave room
for a wrong answer, `operators` and `functions` add a check that runs with the query.

tests/stores/test_both_engines.py has a query for each rule, which fails once the rule can go.
"""
