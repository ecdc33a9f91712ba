// The records that are in none of a run's clusters. Needs --records.
MATCH (r:GraphClust:Run {id: $run})<-[:HAS_RUN]-(d:Dataset)-[:HAS_RECORDS]->(:RecordSet)
MATCH (record:GraphClust:Record)
WHERE record.dataset = d.name AND NOT EXISTS { (record)-[:MEMBER_OF]->(:Cluster {run: $run}) }
RETURN record.tid AS tid, record.key AS key
ORDER BY tid
