// The records that are in none of a run's clusters. Needs --records.
MATCH (:GraphClust:Run {id: $run})<-[:HAS_RUN]-(d:GraphClust:Dataset)
      -[:HAS_RECORDS]->(:GraphClust:RecordSet)
MATCH (record:GraphClust:Record {dataset: d.name})
WHERE NOT (record)-[:MEMBER_OF]->(:GraphClust:Cluster {run: $run})
RETURN record.tid AS tid, record.key AS key
ORDER BY tid
