// The runs and their scores, newest first; of one data set, or of all.
// default $dataset = null
MATCH (r:GraphClust:Run)
WHERE $dataset IS NULL OR r.dataset = $dataset
RETURN r.id AS run, r.dataset AS dataset, r.algorithm AS algorithm, r.clusters AS clusters,
       r.coverage AS coverage, r.purity AS purity, r.created AS created, r.params AS params
ORDER BY created DESC
