// The clusters that hold one record, by its key: its cell in the --id column. Needs --records.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      <-[:MEMBER_OF]-(record:GraphClust:Record {key: $key})
RETURN record.tid AS tid, c.number AS number, c.description AS description
ORDER BY tid, number
