// How many records two clusters of a run share. Needs --records.
// default $cluster = 0
// default $other_cluster = 1
MATCH (r:GraphClust:Run {id: $run})-[:FOUND]->(a:GraphClust:Cluster {number: $cluster})
MATCH (r)-[:FOUND]->(b:GraphClust:Cluster {number: $other_cluster})
RETURN a.support AS support, b.support AS other_support,
       COUNT {
         (a)<-[:MEMBER_OF]-(record:GraphClust:Record) WHERE (record)-[:MEMBER_OF]->(b)
       } AS shared
