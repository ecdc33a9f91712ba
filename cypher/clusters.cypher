// A run's clusters: how many rows each holds, its lift, and what describes it.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
RETURN c.number AS number, c.support AS support, c.lift AS lift, c.description AS description,
       c.name AS name
ORDER BY number
