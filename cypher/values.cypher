// A data set's values, and how many rows hold each.
MATCH (:GraphClust:Dataset {name: $dataset})-[:HAS_ATTRIBUTE]->(a:GraphClust:Attribute)
      -[:HAS_VALUE]->(v:GraphClust:Value)
RETURN a.name AS attribute, a.kind AS kind, v.value AS value, v.support AS support
ORDER BY a.position, support DESC, value
