// One query a line, each near something that kglite gets wrong. Both stores must give the same
// rows, with the same types.

// Types behind aliases
MATCH (c:Cluster) WITH collect(c) AS cs UNWIND cs AS a UNWIND cs AS b WITH a, b WHERE a < b RETURN count(*)
MATCH (c:Cluster) WITH collect(c) AS cs RETURN size([a IN cs WHERE any(b IN cs WHERE a > b)]), cs[0] <= cs[0]
MATCH (a:Run), (b:Run) WITH {one: a, other: b} AS m WHERE m.one >= m.other RETURN count(*)
MATCH (:Run)-[r]->(), (:Run)-[s]->() WITH r AS x, s AS y RETURN x < y AS less, count(*)
MATCH (a:Run), (b:Run) WHERE id(a) < id(b) RETURN count(*), min(id(a)) IS :: INTEGER
MATCH (a:Run), (b:Run) WITH a, b, a < b AS less WHERE a <> b UNWIND [a, b] AS x WITH a, b, less, x ORDER BY x WITH a, b, less, collect(x)[0] AS first RETURN less = (first = a) AS agree, count(*)
MATCH (r:Run) WITH datetime(r.created) AS t WHERE t >= '2020-01-01' RETURN count(*)
MATCH (r:Run) WITH datetime(r.created) AS t, r.created AS s RETURN t = s, t <> s, s < t, t IN [s], s IN [t, null], CASE t WHEN s THEN 1 ELSE 2 END, nullIf(s, t) IS NULL
MATCH (r:Run) WITH datetime(r.created) AS t WHERE t >= datetime('2020-01-01T00:00Z') RETURN count(*)
MATCH (r:Run) WITH datetime(r.created) AS t MATCH (s:Run {created: t}) RETURN count(*)
UNWIND [date('2020-01-01'), datetime('2020-01-01T00:00Z'), datetime('2020-01-01T02:00+02:00'), localdatetime('2020-01-01T00:00'), '2020-01-01', 3, null] AS a WITH collect([a]) AS xs UNWIND range(0, 6) AS i UNWIND range(0, 6) AS j RETURN i, j, xs[i][0] = xs[j][0] AS same, xs[i][0] < xs[j][0] OR i * j = 2 AS less
WITH datetime('2020-01-01T00:00Z') AS a, datetime('2020-01-01T02:00+02:00') AS b RETURN a < b, a <= b, a > b, a >= b
WITH [date('2020-01-01')] AS a, ['2020-01-01'] AS b RETURN a = b
WITH {d: date('2020-01-01')} AS a, {d: '2020-01-01'} AS b RETURN a = b
WITH date('2020-01-01') AS d RETURN [d, 1] = [d, 1], d + duration('P1D') > d, d.year + 1, d - duration({days: 3}), duration('P1D') * 2, duration.inDays(d, d + duration('P3D')).days
MATCH (c:Cluster) WITH {name: c.number, value: c.support} AS m RETURN m.value * 2, m.name - 1
MATCH (c:Cluster) WITH {key: c.number, description: c.lift} AS m RETURN sum(m.key), avg(m.description)
WITH {created: date('2020-01-02'), tids: [1], type: 'a', start: 1} AS m RETURN m.created > date('2020-01-01'), m.tids, m.type, m['start']
MATCH (c:Cluster) WITH c.number AS a WITH a, 5 AS c WHERE a < c RETURN count(*)
MATCH (v:Value) WITH collect(v) AS xs UNWIND xs AS x RETURN sum(x.support), max(x.value + '!'), min(x.support + 1), min(x.value + x.support)
MATCH (c:Cluster) RETURN DISTINCT labels(c)[0], labels(c), last(labels(c)), head(labels(c))
MATCH (c:Cluster) WITH collect(c) AS cs UNWIND cs AS x RETURN DISTINCT labels(x)[1], x.type, x['type'], x.label, properties(x).type, x {.type}, size(keys(x)), size(keys(properties(x)))
MATCH (n:Cluster|Value|Record|Attribute) UNWIND keys(n) AS k RETURN labels(n)[1], k, count(*)
MATCH (:Cluster)-[s:SPANS]->() WITH collect(s) AS ss UNWIND ss AS x RETURN DISTINCT x.id, x.type, x.start, x['id'], size(keys(x))
MATCH (c:Cluster {type: 'Cluster'}) RETURN count(*)
MATCH (:Cluster)-[s:SPANS {type: 'SPANS'}]->() RETURN count(*)
OPTIONAL MATCH (c:Cluster {number: 99}) RETURN labels(c), id(c), keys(c), c {.id} AS some, c {.*} AS every, properties(c), c.type, c < c

// Text, lists and groups
UNWIND [0.0001, 0.001, 1e7, 9999999.0, 12345678.9, -1.5e-300, 1e21, 0.0, 100.0, -0.00025, log(0), sqrt(-1), 3, true, 'a', null] AS x RETURN toString(x)
UNWIND [0.0001, 2.5, 3, 'a', null] AS x RETURN 'n=' + x, x + '!', [1] + x, x + [1]
RETURN [1] + null, null + [1], 'a' + 0.0001, '[1]' + '[2]', '[1]' + 1, [1] + '[2]', 'a' || 'b', [1] || [2]
UNWIND [time('10:00Z'), localtime('10:00'), localtime('10:00:01.25'), datetime('2020-01-01T10:00Z'), localdatetime('2020-01-01T10:00'), datetime('2020-01-01T10:00:01.5+02:00'), datetime('2020-01-01T10:00:01.1234[Europe/Oslo]'), time('10:00-03:30'), date('2020-01-01'), duration('P1DT2H'), localtime('10:00:00.12345678')] AS x RETURN toString(x)
UNWIND [9007199254740993] AS x UNWIND [9007199254740992.0] AS y RETURN x = y, x > y, x IN [y]
WITH 9007199254740993 AS x, 9007199254740992.0 AS y RETURN x = y, x > y, x IN [y]
UNWIND [1, 1.0, 2.0, 2, 2.5, null, 'a'] AS x WITH x, count(*) AS n RETURN x, n
UNWIND [1, 1.0, [1], [1.0], {a: 1}, {a: 1.0}, [[2]], [[2.0]], {a: 1, b: 2}, {b: 2, a: 1}] AS x WITH DISTINCT x RETURN count(*)
UNWIND [2.0, 2, 1] AS x RETURN DISTINCT x ORDER BY x DESC
RETURN 1 AS x UNION RETURN 1.0 AS x
CALL () { RETURN 1 AS x UNION RETURN 1.0 AS x } RETURN count(*)
MATCH (r:Run) CALL { WITH r RETURN r.clusters AS x UNION WITH r RETURN 1.0 * r.clusters AS x } RETURN r.id, x
MATCH (r:Run) CALL (r) { RETURN r.clusters AS x UNION RETURN 3.0 AS x } RETURN r.id, x
MATCH (r:Run) RETURN r.id, [r.clusters] UNION MATCH (r:Run) RETURN r.id, [r.clusters]
MATCH (c:Cluster) WITH collect(c) AS cs UNWIND cs AS x WITH x, count(*) AS n MATCH (x)-[:INCLUDES]->(v) RETURN x.id, n, count(v)
MATCH (c:Cluster) WITH c ORDER BY c.support DESC, c.id WITH collect(c.support) AS xs UNWIND xs AS x WITH DISTINCT x RETURN collect(x)
MATCH (c:Cluster) WITH c ORDER BY c.id DESC WITH [c.run] AS k, collect(c.id) AS ids RETURN k, ids
MATCH (c:Cluster) RETURN percentileCont(c.support, 0.5), percentileCont(c.support, 0.33), percentileDisc(c.support, 0.9) / 2, percentileDisc(c.lift, 0.5)

// Regular expressions
UNWIND ['é', 'É', 'e', 'E', '٣', '3', ' ', '\u00a0', '\r', '_', '-', 'K', '\u212a', ']'] AS x RETURN x, x =~ '\\w', x =~ '\\W', x =~ '\\d', x =~ '[^\\d\\s]', x =~ '(?i)é|e|k', x =~ '(?iu)é', x =~ '.', x =~ '(?s).', x =~ '(?i)[a-f-]', x =~ '(?i)[^e]', x =~ '\\p{L}', x =~ '[\\w\\]]', x =~ '\\u00e9'
UNWIND ['a.b', 'axb', 'aab', 'ab ab', '12'] AS x RETURN x, x =~ '\\Qa.b\\E', x =~ '^a{1,2}?b$', x =~ '(?:ab ?)+', x =~ '.*\\bab\\b.*', x =~ '12', x =~ 'a\\.b', x =~ ''
MATCH (v:Value) WHERE v.value =~ '(?i)C' + '.*' RETURN v.value
MATCH (v:Value), (w:Value) WHERE w.attribute = 'animal' AND v.value =~ '(?i).*' + left(w.value, 1) + '.*' RETURN v.value, w.value
UNWIND ['a', 1, null] AS x RETURN x =~ 'a', x =~ null

// Patterns
MATCH (a:Record), (b:Record {key: a.key}) RETURN count(*)
MATCH (a:Cluster)-[:INCLUDES]->(v)<-[:INCLUDES]-(b:Cluster {run: a.run}) RETURN count(*)
MATCH (a:Cluster {run: r.id}), (r:Run) RETURN count(*)
MATCH (a:Cluster {run: r.id})<--(r:Run) RETURN count(*)
MATCH (r:Run) OPTIONAL MATCH (a:Cluster {run: r.id, number: 4}), (b:Cluster {run: a.run, number: 5}) RETURN r.id, a.id, b.id
MATCH (a:Record), (b:Record) WHERE a.key = b.key RETURN count(*)
MATCH (a:Run), (a)-[:FOUND]->(c), (d:Dataset) WHERE d.name = a.dataset RETURN a.id, count(c)
MATCH (v:Value {value: 'cat'})-[:LINKED*]-(w:Value) RETURN count(DISTINCT w)
MATCH p = (:Dataset)-[*]->(v:Value) RETURN count(*), max(length(p))
MATCH (:Dataset)-[rs*2..]->(v:Attribute) RETURN size(rs), count(*)
MATCH (:Run)-[*0..]->(x) RETURN count(DISTINCT x)
MATCH p = shortestPath((a:Value {value: 'cat'})-[:LINKED*0..]-(b:Value)) RETURN b.id, length(p)
MATCH (a:Value {value: 'cat'}), (b:Value {value: 'hen'}) MATCH p = allShortestPaths((a)-[*]-(b)) RETURN count(p), min(length(p))
MATCH (a:Value {value: 'cat'}), (b:Value {value: 'hen'}), p = allShortestPaths((a)-[:LINKED*]-(b)) RETURN count(p)
MATCH (a:Value {value: 'cat'}), (b:Value {value: 'crab'}) OPTIONAL MATCH p = allShortestPaths((a)-[:LINKED*]-(b)) RETURN a.value, p
MATCH (a:Value {value: 'cat'}), (b:Value) WHERE a <> b MATCH p = shortestPath((a)-[:LINKED*]-(b)) WHERE size(b.value) > 3 RETURN b.id, length(p)
MATCH (a:Value {value: 'cat'}), (b:Value {value: 'hen'}) MATCH p = shortestPath((a)-[:LINKED|HAS*]-(b)) RETURN length(p)
MATCH p = allShortestPaths((a:Value {value: 'cat'})-[:LINKED*]->(b:Value {value: '4'})) RETURN count(p)
MATCH p = shortestPath((a:Run)-[*]->(b:Value {value: 'cat'})) RETURN a.id, length(p)
MATCH p = shortestPath((a:Value {value: 'cat'})<-[*]-(b:Run)) RETURN b.id, length(p)
MATCH (r:Run) RETURN r.id, COUNT { (r)-[*]->(:Value) }, EXISTS { (r)-[*3..]->(:Value) }, size([(r)-[*]->(x:Attribute) | x])

// Long lists
MATCH (c:Cluster)<-[:MEMBER_OF]-(r:Record) WITH c, collect(r.key) AS keys MATCH (s:Record) WHERE s.key IN keys RETURN c.id, count(s)
MATCH (r:Record) WITH r ORDER BY r.key WITH collect(r.key) AS ks UNWIND range(0, size(ks) - 1) AS i RETURN i, ks[i], ks[-1], ks[i..i + 2] ORDER BY i DESC LIMIT 3
MATCH (c:Cluster)<-[:MEMBER_OF]-(r:Record) WITH c, collect(r) AS rs MATCH (s:Record) WHERE NOT s IN rs RETURN c.id, size(rs), count(s)
MATCH (r:Record) WITH collect(r) AS rs MATCH (s:Record {tid: 1}) WHERE s IN rs RETURN size([x IN rs WHERE x.tid > 3])
MATCH (r:Record) WITH collect(r.tid) AS ts UNWIND [1.0, 1.5, '1', null, [1], true] AS x RETURN x, x IN ts
MATCH (r:Record) WITH r ORDER BY r.tid WITH collect(r.tid) AS ts UNWIND [1, 99] AS x WITH *, x IN ts AS has RETURN *
MATCH (r:Record) WITH collect(r.tid) AS ts MATCH (c:Cluster) CALL (c, ts) { WITH c.support AS n RETURN n IN ts AS has } WITH ts AS us, has, count(*) AS n RETURN size(us), has, n
MATCH (r:Record) WITH collect(r.tid) AS ts MATCH (c:Cluster) WHERE EXISTS { MATCH (c)<--(s:Record) WHERE s.tid + 50 IN ts } RETURN count(*)
MATCH (r:Record) WITH collect(r.tid) + [null] AS ts UNWIND [1, 99] AS x RETURN x IN ts

// Grammar
MATCH (`c`:Cluster) WITH c AS `the c`, `c`.number AS count, 1 AS one RETURN `the c`.id, count + one ORDER BY count DESCENDING, `the c`.id ASC SKIP 1 LIMIT 2
MATCH (r:Run), (d:Dataset) WITH r.id AS z, d.name AS a RETURN *, 1 AS b
MATCH (c:Cluster) ORDER BY c.id DESC LIMIT 2 RETURN c.id
MATCH (c:Cluster) RETURN c.id ORDER BY c.id OFFSET 25
RETURN -2 ^ 2, 2 ^ 3 ^ 2, 1 - -1, 1 - (2 - 3), 7 / 2 * 2, -7 % 3, 1e3, .5, 0x1F, 1_000, +1, -9223372036854775808, 1 < 2 < 3, 1 = 1 = 1, NOT 1 = 2, 1 IS NULL = false
RETURN [1, 2][0] + 1, {a: {b: 1}}.a.b, [x IN [1, 2]], [x IN [1, 2] WHERE x > 1], [1 IN [1]], (1) - (2), 'a' STARTS WITH 'a' AND 1 IS :: INTEGER, [1] IS :: LIST<INTEGER>, true, null
MATCH (c:Cluster) RETURN [x IN [c] WHERE x:Cluster | x.number], [x IN [c] WHERE x:Run|Cluster | x.number], [x IN [c] WHERE x:Cluster | 1], [x IN [c] WHERE x:Cluster | x][0].id
MATCH (c:Cluster) RETURN c.run, {n: count(*), top: max(c.support)} AS m, [count(*), 1], toString(max(c.lift) * 1e8), 'n=' + count(*), count(*) > 5 AND max(c.lift) > 1
MATCH (r:Run)-->(c) WITH r, count(c) AS n RETURN r {.*, n}
MATCH (r:Run)-->(c) WITH r, c ORDER BY c.id RETURN r.id, collect(c {.number, big: c.support > 20}), reduce(s = '', x IN collect(c.number) | s + x + ',')
MATCH (c:Cluster) RETURN c.number + count(*), c.number ORDER BY c.number + count(*), c.number
MATCH (c:Cluster) WITH c, [(c)-[:INCLUDES]->(v) | v.support] AS xs RETURN c.id, size(xs), reduce(t = 0, x IN xs | t + x) / size(xs), all(x IN xs WHERE x > 9)
MATCH (c:Cluster) RETURN count(DISTINCT c.support), sum(DISTINCT c.support), size(collect(DISTINCT [c.run])), count(DISTINCT c {.run}), stDev(DISTINCT c.support)
MATCH (c:Cluster) RETURN sum(DISTINCT CASE WHEN c.number > 1 THEN 1 ELSE 2.5 END), coalesce(max(c.name), 'none')
MATCH p = (:Run)-->(c) RETURN DISTINCT [n IN nodes(p) | labels(n)[1]], [r IN relationships(p) | type(r)], startNode(relationships(p)[0]).algorithm
MATCH (c:Cluster) WITH c LIMIT 1 UNWIND c.number AS x RETURN count(x)
MATCH (v:Value) WHERE NOT v.support / 1.0 > sqrt(-1) RETURN count(*)
MATCH (v:Value) RETURN v.value, toInteger(v.value), toFloat(v.value), toBoolean(v.value), size(v.value), reverse(v.value), split(v.value, ','), v.low + 1, v.name + 'a', isEmpty(v.value), toString(v.name)
MATCH (r:Run) CALL (r) { MATCH (r)-->(c) WITH c ORDER BY c.id LIMIT 1 WITH * RETURN c, r.id AS i } RETURN *
MATCH (c:Cluster) RETURN c.id, c.name, c.title
