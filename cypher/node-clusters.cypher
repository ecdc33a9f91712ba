// The clusters of one of your nodes, by its element id or a property's value. Needs --write-links.
// default $property = null
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      <-[link:IN_CLUSTER {run: $run}]-(node)
WHERE elementId(node) = toString($key)
   OR any(name IN keys(node)
          WHERE name = coalesce($property, name) AND toStringOrNull(node[name]) = toString($key))
RETURN c.number AS number, c.description AS description, link.confidence AS confidence,
       elementId(node) AS element_id
ORDER BY element_id, number
