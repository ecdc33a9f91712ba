// Your own nodes in one cluster. Needs --write-links.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster {number: $cluster})
MATCH (c)<-[link:IN_CLUSTER {run: $run}]-(node)
RETURN node, link.confidence AS confidence, elementId(node) AS element_id
ORDER BY confidence DESC, element_id
