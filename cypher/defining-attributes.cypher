// The attributes that describe the most clusters of a run.
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
      -[:SPANS]->(a:GraphClust:Attribute)
RETURN a.name AS attribute, count(c) AS clusters
ORDER BY clusters DESC, attribute
