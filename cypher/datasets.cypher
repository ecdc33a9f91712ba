// The stored data sets, with their size and how many runs each has.
MATCH (d:GraphClust:Dataset)
OPTIONAL MATCH (d)-[:HAS_RUN]->(r:GraphClust:Run)
RETURN d.name AS dataset, d.rows AS rows, d.columns AS columns, count(r) AS runs
ORDER BY dataset
