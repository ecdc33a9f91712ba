"""Cluster a file into Neo4j, and pivot the answer to a Cypher query in pandas.

NEO4J_PASSWORD=… python scripts/query_neo4j.py neo4j://localhost:7687 examples/customers.csv region
"""

import sys

import graphclust as gc

ROWS_BY_VALUE = """
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)<-[:MEMBER_OF]-(record)
MATCH (record)-[:HAS]->(v:GraphClust:Value {attribute: $attribute})
RETURN c.number AS cluster, v.value AS value, count(*) AS rows
"""


def main(address: str, path: str, column: str) -> None:
    with gc.open_store(address) as store:
        dataset = store.load(path, records=True)
        run = store.cluster(dataset.name)
        counts = store.query(ROWS_BY_VALUE, run=run.id, attribute=column)

    by_value = counts.pivot_table("rows", "value", "cluster", aggfunc="sum", fill_value=0)
    print(by_value.rename_axis(column).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
