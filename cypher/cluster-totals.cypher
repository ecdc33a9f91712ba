// Each cluster's mean and total in the columns of numbers, such as spend by segment.
// default $attribute = null
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      -[m:MEASURES]->(a:GraphClust:Attribute)
WHERE $attribute IS NULL OR a.name = $attribute
RETURN a.name AS attribute, c.number AS number, c.name AS name, m.rows AS rows, m.mean AS mean,
       m.total AS total
ORDER BY attribute, number
