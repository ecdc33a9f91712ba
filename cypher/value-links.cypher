// The values most strongly linked to one value, in a run's k-partite graph.
// default $limit = 20
MATCH (r:GraphClust:Run {id: $run})
MATCH (v:GraphClust:Value {attribute: $attribute, value: $value})
      -[link:LINKED {run: $run}]-(other:GraphClust:Value)
RETURN other.attribute AS attribute, other.value AS value, link.support AS support,
       link.lift AS lift
ORDER BY lift DESC, attribute, value
LIMIT $limit
