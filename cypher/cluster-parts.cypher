// The cliques that CLICK merged into one cluster. A cluster that was not merged has none.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(:GraphClust:Cluster {number: $cluster})
      -[:MERGED_FROM]->(p:GraphClust:Part)
RETURN p.number AS part, p.support AS support, p.lift AS lift, p.description AS description
ORDER BY part
