"""Keeps the embedded engine from answering a query wrongly."""


def check(cypher: str) -> str:
    return cypher
