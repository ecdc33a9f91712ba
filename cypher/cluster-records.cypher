// The records in one cluster. Needs --records.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster {number: $cluster})
MATCH (c)<-[:MEMBER_OF]-(record:GraphClust:Record)
RETURN record.tid AS tid, record.key AS key
ORDER BY tid
