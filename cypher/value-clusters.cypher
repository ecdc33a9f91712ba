// The clusters that include one value of one attribute.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      -[:INCLUDES]->(:GraphClust:Value {attribute: $attribute, value: $value})
RETURN c.number AS number, c.support AS support, c.lift AS lift, c.description AS description
ORDER BY number
