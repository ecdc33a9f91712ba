// One column's values by cluster: the rows of each that hold each value. Needs --records.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
MATCH (c)<-[:MEMBER_OF]-(:GraphClust:Record)-[:HAS]->(v:GraphClust:Value {attribute: $attribute})
RETURN c.number AS number, c.name AS name, v.value AS value, count(*) AS rows
ORDER BY number, value
