// The values most strongly linked to one value, in a run's k-partite graph.
// default $limit = 20
MATCH (:GraphClust:Run {id: $run})<-[:HAS_RUN]-(:Dataset)
      -[:HAS_ATTRIBUTE]->(:Attribute {name: $attribute})-[:HAS_VALUE]->(v:Value {value: $value})
MATCH (v)-[link:LINKED {run: $run}]-(other:GraphClust:Value)
RETURN other.attribute AS attribute, other.value AS value, link.support AS support,
       link.lift AS lift
ORDER BY lift DESC, attribute, value
LIMIT $limit
