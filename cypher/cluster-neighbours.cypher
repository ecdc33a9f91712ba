// What else a cluster's nodes are linked to more than other nodes are. Needs --write-links.
// default $cluster = 0
// default $limit = 20
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster {number: $cluster})
// The other nodes are those with the labels that the run's rows were read by.
MATCH (ledger:GraphClust {id: $run + '.layer'})
WITH c, ledger, COUNT { (c)<-[:IN_CLUSTER {run: $run}]-() } AS size
MATCH (c)<-[:IN_CLUSTER {run: $run}]-(member)-[link]-(node)
WHERE NOT node:GraphClust
WITH c, ledger, size, type(link) AS via, node, count(DISTINCT member) AS members
WHERE members > 1 AND NOT EXISTS { (c)-[:SHARES {run: $run, via: via}]->(node) }
WITH via, node, members, size, ledger.linked_among - size AS rest, COUNT {
  MATCH (node)-[link]-(other)
  WHERE type(link) = via AND NOT other:GraphClust
    AND all(label IN ledger.linked_labels WHERE label IN labels(other))
  RETURN DISTINCT other
} - members AS others
WHERE members * rest > others * size
WITH via, node, members, others, 1.0 * members / size AS share, 1.0 * others / rest AS others_share,
     1.0 * (members + others) / (size + rest) AS overall
RETURN via, node, members, share, others, others_share, elementId(node) AS element_id
// By the likelihood ratio, so that neither a hub nor a rare coincidence comes first.
ORDER BY members * log(share / overall)
         + CASE share WHEN 1 THEN 0 ELSE members * (1 / share - 1) * log((1 - share) / (1 - overall)) END
         DESC, via, element_id
LIMIT $limit
