# Each index method and kind, shown to be used by a plan.
tests:
  - id: index-btree
    description: A B-tree serves a range.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_btree AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_btree_ix ON i_btree (i)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_btree WHERE i BETWEEN 5 AND 9
        node_type: Index Scan
        index_name: i_btree_ix

  - id: index-btree-order
    description: A B-tree serves ORDER BY backwards.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_btree_order AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_btree_order_ix ON i_btree_order (i)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_btree_order ORDER BY i DESC LIMIT 3
        node_type: Index Scan
        index_name: i_btree_order_ix

  - id: index-multicolumn
    description: An index of two columns serves both.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_multicolumn AS SELECT i % 10 AS a, i AS b FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_multicolumn_ix ON i_multicolumn (a, b)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_multicolumn WHERE a = 1 AND b > 900
        node_type: Index Scan
        index_name: i_multicolumn_ix

  - id: index-covering
    description: INCLUDE allows an index-only scan.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_covering AS SELECT i, -i AS j FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_covering_ix ON i_covering (i) INCLUDE (j)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
      explain_uses:
        sql: SELECT j FROM i_covering WHERE i = 5
        node_type: Index Only Scan
        index_name: i_covering_ix

  - id: index-partial
    description: A partial index serves a query that implies its condition.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_partial AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_partial_ix ON i_partial (i) WHERE i < 100
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_partial WHERE i = 5
        node_type: Index Scan
        index_name: i_partial_ix

  - id: index-expression
    description: An index on an expression serves that expression.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_expression AS SELECT i::text AS s FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_expression_ix ON i_expression (lower(s))
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_expression WHERE lower(s) = '5'
        node_type: Index Scan
        index_name: i_expression_ix

  - id: index-prefix
    description: text_pattern_ops serves LIKE with a prefix.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_prefix AS SELECT i::text AS s FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_prefix_ix ON i_prefix (s text_pattern_ops)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_prefix WHERE s LIKE '12%'
        node_type: Bitmap Index Scan
        index_name: i_prefix_ix

  - id: index-hash
    description: A hash index serves equality.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_hash AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_hash_ix ON i_hash USING hash (i)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_hash WHERE i = 5
        node_type: Index Scan
        index_name: i_hash_ix

  - id: index-gin-jsonb
    description: GIN serves jsonb containment.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_gin_jsonb AS SELECT jsonb_build_object('n', i) AS doc FROM
        generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_gin_jsonb_ix ON i_gin_jsonb USING gin (doc jsonb_path_ops)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_gin_jsonb WHERE doc @> '{"n":5}'
        node_type: Bitmap Index Scan
        index_name: i_gin_jsonb_ix

  - id: index-gin-array
    description: GIN serves array overlap.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_gin_array AS SELECT ARRAY[i::text, 'all'] AS a FROM generate_series(1,
        1000) i
    probe:
      - CREATE INDEX i_gin_array_ix ON i_gin_array USING gin (a)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_gin_array WHERE a && '{5}'
        node_type: Bitmap Index Scan
        index_name: i_gin_array_ix

  - id: index-gin-text-search
    description: GIN serves full-text search.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_gin_text_search AS SELECT to_tsvector('simple', 'w' || i) AS v FROM
        generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_gin_text_search_ix ON i_gin_text_search USING gin (v)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_gin_text_search WHERE v @@ 'w5'
        node_type: Bitmap Index Scan
        index_name: i_gin_text_search_ix

  - id: index-gist-range
    description: GiST serves range containment.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_gist_range AS SELECT int4range(i, i + 3) AS r FROM generate_series(1, 1000)
        i
    probe:
      - CREATE INDEX i_gist_range_ix ON i_gist_range USING gist (r)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_gist_range WHERE r @> 5
        node_type: Bitmap Index Scan
        index_name: i_gist_range_ix

  - id: index-gist-nearest
    description: GiST serves a search for nearest neighbours.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_gist_nearest AS SELECT point(i, i) AS p FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_gist_nearest_ix ON i_gist_nearest USING gist (p)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_bitmapscan = off
        - SET enable_indexonlyscan = off
      explain_uses:
        sql: SELECT * FROM i_gist_nearest ORDER BY p <-> point(7, 7) LIMIT 1
        node_type: Index Scan
        index_name: i_gist_nearest_ix

  - id: index-spgist
    description: SP-GiST serves points in a box.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE i_spgist AS SELECT point(i, i) AS p FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_spgist_ix ON i_spgist USING spgist (p)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_spgist WHERE p <@ box '(1,1),(9,9)'
        node_type: Bitmap Index Scan
        index_name: i_spgist_ix

  - id: index-brin
    description: BRIN serves a range.
    core: true
    alter: true
    setup:
      - CREATE TABLE i_brin AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_brin_ix ON i_brin USING brin (i)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_brin WHERE i < 9
        node_type: Bitmap Index Scan
        index_name: i_brin_ix

  - id: index-trigram
    description: pg_trgm serves LIKE with no prefix.
    core: false
    alter: true
    extension: pg_trgm
    setup:
      - >-
        CREATE TABLE i_trigram AS SELECT md5(i::text) AS s FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_trigram_ix ON i_trigram USING gin (s gin_trgm_ops)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_trigram WHERE s LIKE '%abc%'
        node_type: Bitmap Index Scan
        index_name: i_trigram_ix

  - id: index-btree-gist
    description: btree_gist lets GiST index an integer.
    core: false
    alter: true
    extension: btree_gist
    setup:
      - CREATE TABLE i_btree_gist AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_btree_gist_ix ON i_btree_gist USING gist (i)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_btree_gist WHERE i = 5
        node_type: Bitmap Index Scan
        index_name: i_btree_gist_ix

  - id: index-bloom
    description: A bloom index serves any of its columns.
    core: false
    alter: true
    extension: bloom
    setup:
      - CREATE TABLE i_bloom AS SELECT i AS a, -i AS b FROM generate_series(1, 1000) i
    probe:
      - CREATE INDEX i_bloom_ix ON i_bloom USING bloom (a, b)
    validate:
      setup:
        - SET enable_seqscan = off
        - SET enable_indexscan = off
      explain_uses:
        sql: SELECT * FROM i_bloom WHERE b = -5
        node_type: Bitmap Index Scan
        index_name: i_bloom_ix

  - id: index-concurrently
    description: CREATE INDEX CONCURRENTLY leaves a valid index.
    core: true
    alter: true
    serial: true
    setup:
      - CREATE TABLE i_live AS SELECT i FROM generate_series(1, 100) i
    probe:
      - CREATE INDEX CONCURRENTLY ON i_live (i)
    validate:
      returns_value:
        sql: SELECT indisvalid FROM pg_index WHERE indrelid = 'i_live'::regclass
        equals: "true"

  - id: index-nulls-not-distinct
    description: A unique index can count NULLs as equal.
    core: true
    alter: true
    supported_versions: [15, 16, 17, 18, 19]
    setup:
      - CREATE TABLE i_nulls (i int UNIQUE NULLS NOT DISTINCT)
    probe:
      - INSERT INTO i_nulls VALUES (NULL), (NULL)
    expect_error: "23505"
