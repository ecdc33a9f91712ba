// The things that several clusters share, such as one device in two rings. Needs --write-links.
// default $limit = 20
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)-[:SHARES {run: $run}]->(node)
WITH DISTINCT node, c.number AS number ORDER BY number
WITH node, collect(number) AS clusters WHERE size(clusters) > 1
RETURN node, clusters, elementId(node) AS element_id
ORDER BY clusters, element_id
LIMIT $limit
