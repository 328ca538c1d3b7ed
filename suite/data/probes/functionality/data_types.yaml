# The built-in types, and those that come as extensions.
tests:
  - id: type-numeric-exact
    description: numeric is exact, and rounds halves away from zero.
    core: true
    validate:
      returns_value:
        sql: SELECT (0.1 + 0.2) || ' ' || round(-2.5)
        equals: "0.3 -3"

  - id: type-float-special
    description: Floats have NaN, which sorts above infinity.
    core: true
    validate:
      returns_value:
        sql: SELECT 'NaN'::float8 > 'Infinity'::float8
        equals: "true"

  - id: type-char-padding
    description: char(n) ignores its padding when compared.
    core: true
    validate:
      returns_value:
        sql: SELECT 'a'::char(4) = 'a '::char(2) AND octet_length('a'::char(4)) = 4
        equals: "true"

  - id: type-bytea
    description: bytea holds zero bytes.
    core: true
    validate:
      returns_value:
        sql: SELECT encode('\x00ff'::bytea || '\x00'::bytea, 'base64')
        equals: "AP8A"

  - id: type-date-arithmetic
    description: A month is added by the calendar.
    core: true
    validate:
      returns_value:
        sql: SELECT to_char(date '2024-01-31' + interval '1 month', 'YYYY-MM-DD')
        equals: "2024-02-29"

  - id: type-time-zone-rules
    description: A day across a change to summer time has 23 hours.
    core: true
    validate:
      returns_value:
        sql: >-
          SELECT extract(epoch FROM timestamptz '2025-03-31 00:00 Europe/Riga' - timestamptz
          '2025-03-30 00:00 Europe/Riga')::int / 3600
        equals: "23"

  - id: type-uuid
    description: gen_random_uuid makes version 4.
    core: true
    validate:
      returns_value:
        sql: SELECT substr(gen_random_uuid()::text, 15, 1)
        equals: "4"

  - id: type-uuid-v7
    description: uuidv7 makes version 7.
    core: true
    supported_versions: [18, 19]
    validate:
      returns_value:
        sql: SELECT uuid_extract_version(uuidv7())
        equals: "7"

  - id: type-json-keeps-text
    description: json keeps duplicate keys, and jsonb keeps the last.
    core: true
    validate:
      returns_value:
        sql: SELECT j::text || j::jsonb FROM (SELECT '{"a":1,"a":2}'::json) t (j)
        equals: "{\"a\":1,\"a\":2}{\"a\": 2}"

  - id: type-jsonpath
    description: A jsonpath filters an array.
    core: true
    validate:
      returns_value:
        sql: SELECT jsonb_path_query_array('[1, 5, 9]', '$[*] ? (@ > 2)')
        equals: "[5, 9]"

  - id: type-json-table
    description: JSON_TABLE turns a document into rows.
    core: true
    supported_versions: [17, 18, 19]
    validate:
      returns_value:
        sql: SELECT sum(n) FROM JSON_TABLE('[1, 2, 3]', '$[*]' COLUMNS (n int PATH '$'))
        equals: "6"

  - id: type-array-slice
    description: An array of two dimensions can be sliced.
    core: true
    validate:
      returns_value:
        sql: SELECT ('{{1,2},{3,4}}'::int[])[1:2][2:2]
        equals: "{{2},{4}}"

  - id: type-range
    description: A range of integers is put in its canonical form.
    core: true
    validate:
      returns_value:
        sql: SELECT int4range(1, 5, '(]')
        equals: "[2,6)"

  - id: type-multirange
    description: range_agg joins ranges that touch.
    core: true
    validate:
      returns_value:
        sql: SELECT range_agg(r) FROM unnest('{"[1,3)","[3,5)","[8,9)"}'::int4range[]) r
        equals: "{[1,5),[8,9)}"

  - id: type-inet
    description: An address is found in its network.
    core: true
    validate:
      returns_value:
        sql: SELECT inet '192.0.2.77' << cidr '192.0.2.64/26'
        equals: "true"

  - id: type-bit-string
    description: Bit strings have bitwise operators.
    core: true
    validate:
      returns_value:
        sql: "SELECT (B'1100' # B'1010') << 1"
        equals: "1100"

  - id: type-geometry
    description: Points have a distance.
    core: true
    validate:
      returns_value:
        sql: SELECT point '(0,0)' <-> point '(3,4)'
        equals: "5"

  - id: type-text-search
    description: English words are stemmed, and stop words dropped.
    core: true
    validate:
      returns_value:
        sql: SELECT to_tsvector('english', 'The replicas were lagging')
        equals: "'lag':4 'replica':2"

  - id: type-composite
    description: A field of a composite column can be updated.
    core: true
    alter: true
    setup:
      - CREATE TYPE t_pair AS (a int, b text)
      - CREATE TABLE t_pairs AS SELECT (1, NULL)::t_pair AS p
    probe:
      - UPDATE t_pairs SET p.b = 'x y'
    validate:
      returns_value:
        sql: SELECT p FROM t_pairs
        equals: "(1,\"x y\")"

  - id: type-domain
    description: A domain checks its values.
    core: true
    alter: true
    setup:
      - CREATE DOMAIN t_percent AS int CHECK (VALUE BETWEEN 0 AND 100)
    probe:
      - SELECT 101::t_percent
    expect_error: "23514"

  - id: type-large-object
    description: A large object can be written in the middle.
    core: true
    alter: true
    setup:
      - BEGIN
    probe:
      - CREATE TABLE t_blob AS SELECT lo_from_bytea(0, 'abcdef') AS o
      - SELECT lo_put(o, 2, 'XY') FROM t_blob
    validate:
      returns_value:
        sql: SELECT encode(lo_get(o), 'escape') FROM t_blob
        equals: "abXYef"
    teardown:
      - ROLLBACK

  - id: type-xml
    description: xpath reads XML; this needs a build with libxml2.
    core: false
    validate:
      returns_value:
        sql: SELECT xpath('/a/b/text()', '<a><b>1</b><b>2</b></a>')
        equals: "{1,2}"

  - id: type-hstore
    description: hstore looks up a key.
    core: false
    extension: hstore
    validate:
      returns_value:
        sql: SELECT 'a=>1, b=>2'::hstore -> 'b'
        equals: "2"

  - id: type-citext
    description: citext ignores case.
    core: false
    extension: citext
    validate:
      returns_value:
        sql: SELECT 'Riga'::citext = 'RIGA'::citext
        equals: "true"

  - id: type-ltree
    description: ltree finds a common ancestor.
    core: false
    extension: ltree
    validate:
      returns_value:
        sql: SELECT lca('a.b.c'::ltree, 'a.b.d.e'::ltree)
        equals: "a.b"

  - id: type-cube
    description: cube measures distance in three dimensions.
    core: false
    extension: cube
    validate:
      returns_value:
        sql: SELECT '(0,0,0)'::cube <-> '(2,3,6)'::cube
        equals: "7"
