// Each cluster's outcome against that of all rows, the highest first. Needs --outcome.
MATCH (r:GraphClust:Run {id: $run})-[:FOUND]->(c:GraphClust:Cluster)
WHERE c.outcome IS NOT NULL
RETURN c.number AS number, c.support AS support, c.outcome AS outcome, c.outcome_low AS low,
       c.outcome_high AS high, r.overall AS overall, c.description AS description
ORDER BY outcome DESC, number
