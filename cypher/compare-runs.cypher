// How the records of one run's clusters spread over another run's. Needs --records.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(a:Cluster)<-[:MEMBER_OF]-(record:Record)
MATCH (record)-[:MEMBER_OF]->(b:Cluster)<-[:FOUND]-(:GraphClust:Run {id: $other_run})
RETURN a.number AS cluster, b.number AS other_cluster, count(*) AS shared
ORDER BY cluster, shared DESC, other_cluster
