// The clusters that hold one record, by its position in the table, from 0. Needs --records.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      <-[:MEMBER_OF]-(:GraphClust:Record {tid: $tid})
RETURN c.number AS number, c.description AS description
ORDER BY number
