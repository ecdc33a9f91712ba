// How the records of one run's clusters spread over another run's. Needs --records.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(a:GraphClust:Cluster)
      <-[:MEMBER_OF]-(record:GraphClust:Record)
MATCH (record)-[:MEMBER_OF]->(b:GraphClust:Cluster {run: $other_run})
WITH a, b, count(*) AS shared
MATCH (:GraphClust:Run {id: $other_run})-[:FOUND]->(b)
RETURN a.number AS cluster, b.number AS other_cluster, shared
ORDER BY cluster, shared DESC, other_cluster
