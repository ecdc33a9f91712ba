// What sets one cluster apart: the share of its rows with each trait, among the base that was asked.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(:GraphClust:Cluster {number: $cluster})
      -[s:SPANS]->(a:GraphClust:Attribute)
RETURN a.name AS attribute, s.values AS values, s.share AS share, s.overall AS overall,
       s.base AS base
ORDER BY s.position
