"""Dumps a Neo4j graph of today's format, for the tests to prove that later versions read it.

Give it the address of a server with no graphclust data. Run it after make_format_sample.py.
"""

import gzip
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from neo4j import GraphDatabase

import graphclust as gc
from graphclust.stores.base import FORMAT

NODES = "MATCH (n:GraphClust) RETURN labels(n), properties(n) ORDER BY n.id"
RELATIONSHIPS = """MATCH (a:GraphClust)-[r]->(b:GraphClust)
                   RETURN a.id, type(r), b.id, properties(r) ORDER BY a.id, b.id"""


def dump(address: str) -> str:
    """JSON with a line for each node and relationship, and bytes in hexadecimal."""
    auth = (os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ["NEO4J_PASSWORD"])
    with GraphDatabase.driver(address, auth=auth) as driver:
        rows, relationships = (driver.execute_query(q).records for q in (NODES, RELATIONSHIPS))
    nodes = []
    for labels, properties in rows:
        binary = {name: each.hex() for name, each in properties.items() if isinstance(each, bytes)}
        plain = {name: each for name, each in properties.items() if name not in binary}
        nodes.append({"labels": labels, "properties": plain, "bytes": binary})
    lines = [",\n".join(map(json.dumps, items)) for items in (nodes, relationships)]
    return f'{{"nodes": [\n{lines[0]}\n], "relationships": [\n{lines[1]}\n]}}\n'


def main(address: str) -> None:
    sample = Path(__file__).parents[1] / f"tests/stores/format{FORMAT}.db.gz"
    path = sample.with_name(f"format{FORMAT}.neo4j.json")
    if path.exists():
        sys.exit(f"{path.name} exists, and must stay as it is.")
    with TemporaryDirectory() as folder, gc.open_store(address) as target:
        if len(target.datasets()):
            sys.exit(f"{address} already holds data sets.")
        (file := Path(folder, "store.db")).write_bytes(gzip.decompress(sample.read_bytes()))
        with gc.open_store(file) as source:
            source.copy_to(target, "pets")
        path.write_text(dump(address))
        target.drop("pets")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
