// How many records two clusters of a run share. Needs --records.
// default $cluster = 0
// default $other_cluster = 1
MATCH (r:GraphClust:Run {id: $run})-[:FOUND]->(a:Cluster {number: $cluster})
MATCH (r)-[:FOUND]->(b:Cluster {number: $other_cluster})
OPTIONAL MATCH (a)<-[:MEMBER_OF]-(record:Record)
WHERE EXISTS { (record)-[:MEMBER_OF]->(b) }
RETURN a.support AS support, b.support AS other_support, count(record) AS shared
