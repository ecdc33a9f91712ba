// The clusters whose values are most like one cluster's, by Jaccard similarity.
// default $cluster = 0
// default $limit = 20
MATCH (r:GraphClust:Run {id: $run})-[:FOUND]->(:GraphClust:Cluster {number: $cluster})
      -[:INCLUDES]->(v:GraphClust:Value)
WITH r, collect(v.id) AS own
MATCH (r)-[:FOUND]->(c:GraphClust:Cluster)-[:INCLUDES]->(w:GraphClust:Value)
WHERE c.number <> $cluster
WITH c, size(own) AS first, count(w) AS second,
     sum(CASE WHEN w.id IN own THEN 1 ELSE 0 END) AS shared
WHERE shared > 0
RETURN c.number AS number, shared, 1.0 * shared / (first + second - shared) AS similarity,
       c.description AS description
ORDER BY similarity DESC, number
LIMIT $limit
