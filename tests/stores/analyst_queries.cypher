// One query a line. Each must give some rows, and the same ones on both stores.

// Filters
MATCH (c:Cluster) WHERE 10 < c.support < 25 RETURN c.id
MATCH (c:Cluster) WHERE c.support > 20 XOR c.lift > 3 RETURN c.id
MATCH (c:Cluster) WHERE NOT (c.number = 1 OR c.number = 2) AND (c.support > 20 OR c.lift > 3) RETURN c.id
MATCH (c:Cluster) WHERE c.number IN $numbers RETURN c.id
MATCH (c:Cluster {number: 1.0}) RETURN c.id
MATCH (c:Cluster {number: $number - 1}) RETURN c.id
MATCH (v:Value) WHERE v.value = 4 RETURN count(*)
MATCH (v:Value {value: '4'}) RETURN v.attribute
MATCH (v:Value) WHERE v.value = 'true' RETURN v.attribute, v.support
MATCH (v:Value) WHERE v.value CONTAINS 'A' OR v.value STARTS WITH '_' OR v.value ENDS WITH 'at' RETURN v.value
MATCH (v:Value) WHERE v.value =~ 'cat|do' RETURN v.value
MATCH (v:Value) WHERE v.value =~ '\\d+' RETURN v.value
MATCH (v:Value) WHERE v.value =~ '(?i)F.*' RETURN v.value
MATCH (v:Value) WHERE toLower(v.value) = 'école' RETURN toUpper(v.value), size(v.value), left(v.value, 2)
MATCH (v:Value {attribute: 'legs'}) WHERE toInteger(v.value) > 2 RETURN v.value
MATCH (n) WHERE n:Run OR n:Dataset RETURN n.id
MATCH (n:Run|Dataset) RETURN n.id
match (r:Run) where r.nothing is null return r.algorithm;

// Expressions
MATCH (c:Cluster) RETURN c.id, c.support / 7, c.support % 7, c.support / 7.0, c.support ^ 2, -c.support
MATCH (c:Cluster) RETURN c.id, round(c.lift, 2), round(-2.5), ceil(c.lift) / 2, floor(c.lift), sqrt(c.support), log(c.lift)
MATCH (v:Value) WHERE v.value =~ '\\[[15],.*' OR v.value IN ['[10, 40)'] RETURN v.value + '!', size(v.value)
MATCH (v:Value) RETURN v.attribute + ' = ' + v.value AS pair
MATCH (c:Cluster) RETURN c.run + ' #' + toString(c.number) AS name, c.support > 20 AS large
MATCH (c:Cluster) RETURN c.id, CASE c.number WHEN 0 THEN 'first' ELSE 'other' END AS place
MATCH (c:Cluster) RETURN c.id AS `the id`, coalesce(c.nothing, 'RETURN x // ORDER') AS `a, b`
MATCH (r:Run) RETURN r
MATCH (r:Run) RETURN *
MATCH (r:Run) RETURN r {.id, .clusters, n: 1} AS run, r.params
MATCH (c:Cluster {number: 0}) RETURN c
MATCH (:Cluster {number: 0})-[s:SPANS]->() RETURN s
MATCH p = (:Dataset)-[:HAS_RUN]->() RETURN p, length(p)
RETURN [1, 2, 3][-1], [1, 2, 3][1..], [x IN range(1, 5) WHERE x % 2 = 0 | x * 2], split('a;b', ';')
RETURN date('2020-01-31') + duration('P1D') AS day, datetime('2020-01-31T10:00:01.5Z') AS moment, duration('P1D') AS span
RETURN localdatetime('2020-01-31T10:00') AS local, time('10:00:01+02:00') AS clock

// Sorting
MATCH (v:Value) RETURN v.value ORDER BY v.value
MATCH (v:Value) RETURN DISTINCT v.attribute ORDER BY v.attribute SKIP 1 LIMIT $number
MATCH (c:Cluster) RETURN c.id ORDER BY -c.support, c.id
MATCH (c:Cluster) RETURN c.id AS c ORDER BY c DESC
MATCH (c:Cluster) RETURN c.support AS c, count(*) AS n ORDER BY c DESC
MATCH (c:Cluster) WITH c RETURN c.support AS c ORDER BY c
MATCH (c:Cluster) WITH c.id AS a, c.support AS b RETURN b AS a, a AS b ORDER BY a, b
MATCH (v:Value) RETURN v.id AS x, v.support AS X ORDER BY X, x
MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN DISTINCT v.value AS v ORDER BY v
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH v.value AS value ORDER BY c.support, value DESC LIMIT 2 RETURN value
MATCH (c:Cluster) WITH c.support AS size, c.id AS id ORDER BY id RETURN id ORDER BY size, id
MATCH (c:Cluster) WITH c ORDER BY c.id LIMIT 3 WHERE c.number > 0 RETURN c.id
MATCH (r:Run) WITH r ORDER BY r.created DESC LIMIT 1 MATCH (r)-[:FOUND]->(c) RETURN c.id ORDER BY c.id

// Aggregates
MATCH (c:Cluster) RETURN count(*), min(c.support), max(c.lift), avg(c.support), sum(c.support), stDev(c.support)
MATCH (c:Cluster) RETURN percentileCont(c.support, 0.5), percentileDisc(c.support, 0.9)
MATCH (c:Cluster) WHERE c.support > 9999 RETURN count(*), sum(c.support), avg(c.support), collect(c.id)
MATCH (r:Run) RETURN max(r.created)
MATCH (r:Record) RETURN min(r.key), max(r.key)
MATCH (v:Value) RETURN v.attribute, min(v.value), max(v.value)
MATCH (v:Value) WITH v ORDER BY v.support DESC LIMIT 3 RETURN sum(v.support)
MATCH (v:Value) RETURN v.attribute, sum(v.support) ORDER BY sum(v.support) DESC, v.attribute
MATCH (:GraphClust)-[r]->(:GraphClust) RETURN type(r), count(*)
MATCH (c:Cluster) RETURN c.support / 10 AS band, count(*) AS n
MATCH (c:Cluster) RETURN 'all' AS which, 2 AS two, count(*) AS n
MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN c.id, CASE WHEN count(v) > 3 THEN 'long' ELSE 'short' END AS kind
MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN c.id, count(v) * 2 + 1 AS n, sum(v.support) / count(v) AS mean
MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN v.value, count(*) ORDER BY count(*) DESC, v.value LIMIT 5
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH v, count(c) AS c WHERE c > 1 RETURN v.value, c
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH v, count(c) AS n RETURN n, count(*) AS values ORDER BY n
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH DISTINCT v RETURN count(*), sum(DISTINCT v.support)
MATCH (c:Cluster) WITH max(c.support) AS most MATCH (d:Cluster {support: most}) RETURN d.id
MATCH (c:Cluster) WITH c.run AS run, sum(c.support) AS total MATCH (d:Cluster {run: run}) RETURN d.id, 1.0 * d.support / total

// Lists
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, v ORDER BY v.value RETURN c.id, collect(v.value)
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, v ORDER BY v.attribute RETURN c.run, collect(DISTINCT v.attribute)
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, v ORDER BY v.value RETURN c.run, count(*), collect(DISTINCT v.value)
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c.run AS run, collect(DISTINCT v) AS held RETURN run, size(held)
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, v ORDER BY v.id RETURN c.id, collect({name: v.attribute, value: v.value})
MATCH (v:Value) WITH v ORDER BY v.value RETURN v.attribute, head(collect(v.value)), last(collect(v.value))
MATCH (c:Cluster) WITH c ORDER BY c.support DESC, c.number WITH c.run AS run, collect(c.number)[0..2] AS top RETURN run, top
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, collect(v.value) AS held WHERE 'cat' IN held RETURN c.id
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, collect(v) AS held WHERE any(x IN held WHERE x.support > 25) RETURN c.id
MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, collect(v.support) AS sizes RETURN c.id, reduce(total = 0, x IN sizes | total + x)
MATCH (c:Cluster) WITH collect(c) AS found UNWIND found AS c MATCH (c)-[:INCLUDES]->(v) RETURN c.id, v.value
UNWIND $numbers AS number MATCH (c:Cluster {number: number}) RETURN number, c.id
MATCH (r:Run) RETURN r.id AS id UNION MATCH (d:Dataset) RETURN d.id AS id
MATCH (r:Run) RETURN r.dataset AS name UNION ALL MATCH (d:Dataset) RETURN d.name AS name

// Patterns
MATCH (a:Value {value: 'cat'})-[l:LINKED]-(b) RETURN b.value, l.support, l.lift
MATCH (a:Value {value: 'cat'})-[:LINKED]-(b)-[:LINKED]-(c)-[:LINKED]-(a) RETURN count(*)
MATCH (a:Value {value: 'cat'})-[:LINKED*1..2]-(b) RETURN count(*), count(DISTINCT b)
MATCH p = (:Value {value: 'cat'})-[*..2]-(:Attribute {name: 'home'}) RETURN min(length(p))
MATCH p = (:Value {value: 'cat'})-[:LINKED*1..2]-(b) WHERE all(r IN relationships(p) WHERE r.run = $run) RETURN count(*)
MATCH (a:Cluster)-[:INCLUDES]->(v)<-[:INCLUDES]-(b:Cluster) RETURN a.id, b.id, count(v)
MATCH (a:Cluster)-[:INCLUDES]->(v), (b:Cluster)-[:INCLUDES]->(v) RETURN count(*)
MATCH (:Cluster)-[r:INCLUDES|SPANS]->() RETURN type(r), count(*)
MATCH (r:Run) WITH r MATCH (c:Cluster {run: r.id}) RETURN r.id, count(c)
MATCH (:Run)-->(c)<--(r:Record) RETURN c.id, count(r)
MATCH (c:Cluster)<-[:MEMBER_OF]-(:Record)-[:HAS]->(v:Value {attribute: 'home'}) RETURN c.id, v.value, count(*)

// OPTIONAL MATCH
MATCH (v:Value) OPTIONAL MATCH (v)<-[:INCLUDES]-(c:Cluster) RETURN v.id, count(c), sum(c.support)
MATCH (v:Value) OPTIONAL MATCH (v)<-[:INCLUDES]-(c:Cluster {run: $run}) RETURN v.id, c.id
MATCH (v:Value) OPTIONAL MATCH (c:Cluster)-[:INCLUDES]->(v) WHERE c.number = 1 RETURN v.id, c.id
MATCH (v:Value) OPTIONAL MATCH (c:Cluster {run: $run})-[:INCLUDES]->(v) WITH v, c WHERE c IS NULL RETURN v.id
MATCH (v:Value) OPTIONAL MATCH (v)-[:LINKED]->(w) RETURN v.id, w.id
MATCH (r:Run) OPTIONAL MATCH (c:Cluster {number: 99}) RETURN r.id, c.id
UNWIND ['cat', 'emu'] AS name OPTIONAL MATCH (v:Value {value: name}) RETURN name, v.support

// Patterns inside expressions
MATCH (v:Value) WHERE NOT (v)-[:LINKED]-() RETURN v.id
MATCH (v:Value) WHERE (v)<-[:INCLUDES]-(:Cluster {number: $number}) RETURN v.id
MATCH (v:Value) WHERE NOT (v)-[:LINKED {run: $run}]-({value: 'cat'}) RETURN v.id
MATCH (v:Value) WHERE exists((v)<-[:INCLUDES]-(:Cluster {number: 1})) RETURN v.id
MATCH (v:Value) WHERE (v)<-[:INCLUDES|SPANS]-() RETURN v.id
MATCH (v:Value) WHERE (v)<-[:INCLUDES]-({number: 1})<-[:FOUND]-(:Run {id: $run}) RETURN v.id
MATCH (r:Record) WHERE NOT EXISTS { (r)-[:MEMBER_OF]->(:Cluster {run: $run}) } RETURN r.key
MATCH (r:Record), (c:Cluster {number: 1}) WHERE EXISTS { MATCH (r)-[:MEMBER_OF]->(c) } RETURN r.key, c.id
MATCH (v:Value) WHERE EXISTS { MATCH (v)<-[:INCLUDES]-(c) WHERE (c)-[:INCLUDES]->({value: 'dog'}) } RETURN v.id
MATCH (v:Value) RETURN EXISTS { (v)<-[:INCLUDES]-() } AS used, count(*) AS n
MATCH (c:Cluster) RETURN c.id, COUNT { MATCH (c)-[:INCLUDES]->() }
MATCH (v:Value) RETURN v.id, COUNT { (v)-[:LINKED {run: $run}]-() } AS degree ORDER BY degree DESC, v.id
MATCH (c:Cluster) RETURN c.id, [(c)-[:INCLUDES]->(v:Value {attribute: 'legs'}) WHERE v.value = '4' | v.support] AS four
MATCH (c:Cluster) RETURN COUNT { (c)-[:INCLUDES|SPANS]->() }
MATCH (r:Run) CALL { WITH r MATCH (r)-->(c) RETURN count(c) AS n } RETURN n
MATCH (r:Run) OPTIONAL MATCH (r)-[:FOUND]->()-[:MERGED_FROM]->(p) RETURN r.id, p
MATCH (v:Value) OPTIONAL MATCH (v)-[l:LINKED]-() WHERE l.lift > 3 RETURN v.id, count(l)
MATCH p = shortestPath((:Run)-[*..2]-(:Value)) RETURN count(*), sum(length(p))

// Variables that are used twice, and lists of a group
MATCH (r:Record)-[:HAS]->(:Value {value: 'cat'}), (r)-[:HAS]->(:Value {value: 'flat'}) RETURN count(r)
MATCH (d:Dataset)-[:HAS_RUN]->(r) WITH d, r ORDER BY r.id WITH d, head(collect(r)) AS one MATCH (one)-[:FOUND]->(c) RETURN count(c)
MATCH (c:Cluster) WITH c, c.support > 0 AS big WHERE big = true RETURN count(*)
MATCH (r:Record)-[:HAS]->(v) WITH r, collect(v.value) AS vs WHERE size([x IN vs WHERE x IN ['cat', 'flat']]) = 2 RETURN count(r)

// Rewritten expressions beside each other
MATCH (c:Cluster) RETURN c.run, count(*), round(avg(c.lift), 2), round(100.0 * count(*) / sum(c.support), 1) ORDER BY round(avg(c.lift), 2) DESC
MATCH (c:Cluster) RETURN c.run, sum(c.support * 2), sum(-c.number) AS b ORDER BY sum(-c.number)
MATCH (c:Cluster) RETURN sum(DISTINCT toFloat(c.number)) / 2, sum(COUNT { (c)<--() })
MATCH (v:Value) RETURN v.support / -v.support, 6 / v.support ^ 2, 60 % v.support, 1 / CASE WHEN true THEN 2.0 END + 1, 9 / size(v.value) - 1
MATCH (c:Cluster) WITH {type: c.run, label: c.number} AS m RETURN m.type, m.label, m

// Records, reached without naming them
MATCH (n) WHERE n.tid = 1 RETURN n.key
MATCH (a:Run), (n {tid: 3}) RETURN count(*)
MATCH p = (n) WHERE n.tid = 1 RETURN length(p)
MATCH (`a node`) WHERE `a node`.tid = 1 RETURN `a node`.key
MATCH (r:`Record`)-[:`HAS`]->(v) RETURN count(*)
MATCH (v:GraphClust) WHERE v:Record RETURN count(*)
MATCH (c:Cluster) WITH c MATCH (c)--(x) RETURN count(x)
MATCH (:Value)<-[*1]-(x) RETURN count(*)
MATCH (:Run)-->()<--(x) RETURN count(*)
MATCH (:Attribute)-[:HAS_VALUE]->()<-[r]-() RETURN type(r), count(*)
MATCH (v:Value) WHERE EXISTS { MATCH (n) WHERE n.key = '001' } RETURN count(*)
MATCH (a)-[:FOUND*0..1]->(b) WHERE b.tid = 1 RETURN count(*)
MATCH (r:Record) WHERE r.tid % 2 = 0 WITH collect(r.tid) AS even MATCH (s:Record) WHERE s.tid IN even RETURN s.key, size(even)
MATCH (r:Record)-->(:Value {value: 'cat'}) WITH collect(r) AS cats, count(*) AS n MATCH (s:Record)-[:HAS]->(v) WITH s, v, cats, n WHERE NOT s IN cats RETURN v.id, n, count(s)
MATCH (r:Record)-->(:Value {value: 'cat'}) WITH collect(r) AS cats MATCH (d:Dataset) RETURN any(r IN cats WHERE r.tid > 3), size([r IN cats WHERE r.tid > 9])
MATCH (r:Record)-->(:Value {value: 'cat'}) WITH collect(r) AS cats OPTIONAL MATCH (s:Record {tid: -1}) RETURN s IN cats
CALL () { MATCH (v:Value) WHERE v.support > 25 RETURN collect(v.value) AS common } MATCH (c:Cluster)-[:INCLUDES]->(v) WHERE v.value IN common WITH collect(DISTINCT c) AS found MATCH (r:Run)-->(c) WHERE c IN found RETURN r.id, count(c)
MATCH (r:Run)-->(c:Cluster) WITH r, collect(c.support) AS sizes MATCH (v:Value) WHERE v.support IN sizes RETURN r.id, count(v)
MATCH (c:Cluster) WITH c ORDER BY c.id WITH collect(c.support) AS sizes MATCH (v:Value) WHERE v.support IN sizes RETURN v.id, sizes
MATCH (c:Cluster) WITH collect(c.support) AS sizes WITH size(sizes) AS n, [30] AS sizes MATCH (v:Value) WHERE v.support IN sizes RETURN v.id, n
MATCH (c:Cluster {number: 99}) WITH collect(c) AS found MATCH (d:Cluster) WHERE NOT d IN found RETURN count(d)
MATCH p = (n:Run)-->()-->() WHERE any(n IN nodes(p) WHERE n:Value) RETURN [n IN nodes(p) | {n: n.id, v:n:Value}]
MATCH (c:Cluster) RETURN c.run, sum(c.support) AS total, count(*) AS n ORDER BY total / n, c.run
