// The records that are in none of a run's clusters. Needs --records.
MATCH (:GraphClust:Run {id: $run})<-[:HAS_RUN]-(:GraphClust:Dataset)
      -[:HAS_RECORDS]->(records:GraphClust:RecordSet)
MATCH (record:GraphClust:Record)
WHERE record.id STARTS WITH records.id
  AND NOT (record)-[:MEMBER_OF]->(:GraphClust:Cluster {run: $run})
RETURN record.tid AS tid, record.key AS key
ORDER BY tid
