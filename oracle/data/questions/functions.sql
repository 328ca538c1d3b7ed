-- One item for each built-in function whose result depends on its arguments alone, and whose argument
-- types are all below: a call with these samples, taken in turn.
WITH sample(type, literals) AS (VALUES
    ('bool', ARRAY['true', 'false']),
    ('int2', ARRAY['7', '-3']),
    ('int4', ARRAY['5', '2']),
    ('int8', ARRAY['11', '4']),
    ('float4', ARRAY['0.5', '-2.25']),
    ('float8', ARRAY['0.25', '3']),
    ('numeric', ARRAY['12.50', '3']),
    ('money', ARRAY['12.34', '2']),
    ('oid', ARRAY['23', '25']),
    ('"char"', ARRAY['a', 'z']),
    ('name', ARRAY['UTF8', 'LATIN1']),
    ('bpchar', ARRAY['ab  ', 'ab']),
    ('varchar', ARRAY['Abc', 'b']),
    ('text', ARRAY['day', 'a']),
    ('bytea', ARRAY['\x6162ff00', '\x62']),
    ('bit(4)', ARRAY['1010', '0110']),
    ('varbit', ARRAY['101', '1']),
    ('date', ARRAY['2024-02-29', '2024-03-10']),
    ('time', ARRAY['10:20:30.5', '23:59:59']),
    ('timetz', ARRAY['10:20:30+02', '01:00-05:30']),
    ('timestamp', ARRAY['2024-02-29 10:20:30.5', '2024-03-10 00:00']),
    ('timestamptz', ARRAY['2024-02-29 10:20:30+02', '2024-03-10 00:00+00']),
    ('interval', ARRAY['1 day 02:03:04', '3 days']),
    ('uuid', ARRAY['0b9c2a44-1111-4222-8333-444455556666', 'ffffffff-0000-0000-0000-000000000001']),
    ('inet', ARRAY['192.0.2.17/24', '192.0.2.1']),
    ('cidr', ARRAY['192.0.2.0/24', '2001:db8::/32']),
    ('macaddr', ARRAY['08:00:2b:01:02:03', 'ff:00:00:00:00:01']),
    ('macaddr8', ARRAY['08:00:2b:ff:fe:01:02:03', 'ff:00:00:00:00:00:00:01']),
    ('point', ARRAY['(1,2)', '(4,6)']),
    ('lseg', ARRAY['[(0,0),(4,4)]', '[(0,4),(4,0)]']),
    ('line', ARRAY['{1,-1,0}', '{0,1,-2}']),
    ('box', ARRAY['(4,4),(0,0)', '(6,6),(2,2)']),
    ('path', ARRAY['[(0,0),(3,4),(6,0)]', '((0,1),(4,1),(4,4))']),
    ('polygon', ARRAY['((0,0),(4,0),(4,4))', '((1,1),(2,1),(2,2))']),
    ('circle', ARRAY['<(0,0),2>', '<(3,4),1>']),
    ('json', ARRAY['{"day": [1, 2.0, null], "a": "é"}', '[1]']),
    ('jsonb', ARRAY['{"day": [1, 2.0, null], "a": "é"}', '{"a": "é"}']),
    ('jsonpath', ARRAY['$.a', '$.day[*] ? (@ > 1)']),
    ('tsvector', ARRAY['day:1A night:2', 'a:3']),
    ('tsquery', ARRAY['day & !rain', 'night | a']),
    ('regconfig', ARRAY['english', 'simple']),
    ('pg_lsn', ARRAY['1/A0', '0/10']),
    ('tid', ARRAY['(1,2)', '(3,4)']),
    ('text[]', ARRAY['{day,1}', '{a,b}']),
    ('int4[]', ARRAY['{3,1,NULL}', '{1}']),
    ('int4range', ARRAY['[1,6)', '[4,9]']),
    ('numrange', ARRAY['[1.5,6)', '(,2]']),
    ('daterange', ARRAY['[2024-01-01,2024-02-01]', 'empty']),
    ('int4multirange', ARRAY['{[1,3),[5,8)}', '{[2,6)}'])),
stand_in(pseudo, type) AS (VALUES
    ('"any"', 'int4'), ('anyelement', 'int4'), ('anynonarray', 'int4'), ('anycompatible', 'int4'),
    ('anyarray', 'int4[]'), ('anycompatiblearray', 'int4[]'), ('anyrange', 'int4range'),
    ('anymultirange', 'int4multirange')),
usable(oid, type, literals) AS (
    SELECT type::regtype::oid, type, literals FROM sample
    UNION ALL
    SELECT pseudo::regtype::oid, type, literals FROM stand_in JOIN sample USING (type)),
called AS (
    SELECT p.oid, p.proname, p.prokind, p.pronargs, count(u.type) AS known,
           string_agg(CASE WHEN p.provariadic NOT IN (0, '"any"'::regtype) AND a.place = p.pronargs THEN 'VARIADIC ' ELSE '' END
                      || format('%L::%s', u.literals[2 - a.place::int % 2], u.type), ', ' ORDER BY a.place)
               FILTER (WHERE u.type IS NOT NULL) AS arguments
    FROM pg_proc p
    LEFT JOIN LATERAL unnest(p.proargtypes::oid[]) WITH ORDINALITY a(type, place) ON true
    LEFT JOIN usable u ON u.oid = a.type
    LEFT JOIN pg_aggregate g ON g.aggfnoid = p.oid
    WHERE p.pronamespace = 'pg_catalog'::regnamespace AND p.oid < 16384
      AND (p.provolatile = 'i' OR (p.provolatile = 's' AND p.pronargs > 0 AND p.proname <> 'age' AND
           p.proname ~ '^(date|time|interval|to_(char|date|num|json|ts|time)|json|array|ts_match|format$|concat|quote|convert|extract|make_|generate|cash|money|numeric)'))
      AND p.prorettype NOT IN ('internal'::regtype, 'trigger'::regtype) AND p.proname !~ '^pg_|^binary_upgrade'
      AND coalesce(g.aggkind, 'n') = 'n'
    GROUP BY 1, 2, 3, 4)
SELECT oid::regprocedure::text,
       format('SELECT pg_catalog.%I(%s)%s', proname,
              coalesce(arguments, CASE WHEN prokind = 'a' THEN '*' END),
              CASE prokind WHEN 'w' THEN ' OVER ()' WHEN 'a' THEN ' FROM generate_series(1, 3)' END),
       NULL::int
FROM called
WHERE known = pronargs
ORDER BY 1
