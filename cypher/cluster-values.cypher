// The values that one cluster includes, and how many of the data set's rows hold each.
// default $cluster = 0
MATCH (:GraphClust:Run {id: $run})-[:FOUND]->(:GraphClust:Cluster {number: $cluster})
      -[:INCLUDES]->(v:GraphClust:Value)
RETURN v.attribute AS attribute, v.value AS value, v.support AS support
ORDER BY attribute, value
