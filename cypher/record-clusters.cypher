// The clusters that hold one record, named by its $key or its $tid. Needs --records.
// default $key = null
// default $tid = null
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:Cluster)<-[:MEMBER_OF]-(record:GraphClust:Record)
WHERE record.key = $key OR record.tid = $tid
RETURN record.tid AS tid, record.key AS key, c.number AS number, c.description AS description
ORDER BY tid, number
