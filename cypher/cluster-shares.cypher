// What a cluster's nodes share, and how many of them share each. Needs --via and --write-links.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster {number: $cluster})
MATCH (c)-[link:SHARES {run: $run}]->(node)
RETURN link.via AS via, node, link.rows AS rows, link.share AS share, elementId(node) AS element_id
ORDER BY rows DESC, via, element_id
