# Routine care of tables, and changes of configuration.
tests:
  - id: analyze-counts-rows
    description: ANALYZE sets the planner's row count.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_count AS SELECT i FROM generate_series(1, 500) i
    probe:
      - ANALYZE m_count
    validate:
      returns_value:
        sql: SELECT reltuples FROM pg_class WHERE oid = 'm_count'::regclass
        equals: "500"

  - id: analyze-fills-pg-stats
    description: ANALYZE counts a column's distinct values.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_stats AS SELECT i % 7 AS day FROM generate_series(1, 500) i
    probe:
      - ANALYZE m_stats (day)
    validate:
      returns_value:
        sql: >-
          SELECT n_distinct FROM pg_stats WHERE schemaname = '{runid}' AND tablename = 'm_stats'
        equals: "7"

  - id: analyze-extended-statistics
    description: CREATE STATISTICS learns that one column decides another.
    core: true
    alter: true
    setup:
      - >-
        CREATE TABLE m_pairs AS SELECT i % 10 AS a, i % 10 AS b FROM generate_series(1, 1000) i
    probe:
      - CREATE STATISTICS m_linked (dependencies) ON a, b FROM m_pairs
      - ANALYZE m_pairs
    validate:
      explain_contains:
        sql: EXPLAIN SELECT * FROM m_pairs WHERE a = 1 AND b = 1
        contains: ["rows=100 "]

  - id: vacuum-updates-pages
    description: VACUUM records the table's size.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_pages AS SELECT i FROM generate_series(1, 1000) i
    probe:
      - VACUUM m_pages
    validate:
      returns_value:
        sql: SELECT relpages > 0 FROM pg_class WHERE oid = 'm_pages'::regclass
        equals: "true"

  - id: vacuum-options
    description: VACUUM takes its options in parentheses.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_options AS SELECT i FROM generate_series(1, 100) i
    probe:
      - >-
        VACUUM (FREEZE, ANALYZE, INDEX_CLEANUP off, TRUNCATE false, PARALLEL 0) m_options
    validate:
      returns_value:
        sql: SELECT reltuples FROM pg_class WHERE oid = 'm_options'::regclass
        equals: "100"

  - id: vacuum-full-rewrites
    description: VACUUM FULL writes the table anew.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_full AS SELECT i FROM generate_series(1, 100) i
      - CREATE TABLE m_full_was AS SELECT pg_relation_filenode('m_full') AS node
    probe:
      - VACUUM FULL m_full
    validate:
      returns_value:
        sql: SELECT node <> pg_relation_filenode('m_full') FROM m_full_was
        equals: "true"

  - id: cluster-orders-rows
    description: CLUSTER puts rows in an index's order.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_order AS SELECT 6 - i AS i FROM generate_series(1, 5) i
      - CREATE INDEX m_order_i ON m_order (i)
    probe:
      - CLUSTER m_order USING m_order_i
    validate:
      returns_value:
        sql: SELECT string_agg(i::text, '' ORDER BY ctid) FROM m_order
        equals: "12345"

  - id: reindex-rebuilds
    description: REINDEX writes the index anew.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_keyed (i int CONSTRAINT m_key PRIMARY KEY)
      - CREATE TABLE m_key_was AS SELECT pg_relation_filenode('m_key') AS node
    probe:
      - REINDEX TABLE m_keyed
    validate:
      returns_value:
        sql: SELECT node <> pg_relation_filenode('m_key') FROM m_key_was
        equals: "true"

  - id: reindex-concurrently
    description: REINDEX CONCURRENTLY writes the index anew.
    core: true
    alter: true
    serial: true
    setup:
      - CREATE TABLE m_live (i int CONSTRAINT m_live_key PRIMARY KEY)
      - >-
        CREATE TABLE m_live_key_was AS SELECT pg_relation_filenode('m_live_key') AS node
    probe:
      - REINDEX INDEX CONCURRENTLY m_live_key
    validate:
      returns_value:
        sql: SELECT node <> pg_relation_filenode('m_live_key') FROM m_live_key_was
        equals: "true"

  - id: truncate-restarts-identity
    description: TRUNCATE ... RESTART IDENTITY starts the numbers again.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_serial (i serial)
      - INSERT INTO m_serial SELECT FROM generate_series(1, 3)
    probe:
      - TRUNCATE m_serial RESTART IDENTITY
    validate:
      returns_value:
        sql: INSERT INTO m_serial DEFAULT VALUES RETURNING i
        equals: "1"

  - id: truncate-is-transactional
    description: ROLLBACK undoes TRUNCATE.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_kept AS SELECT i FROM generate_series(1, 3) i
    probe:
      - BEGIN
      - TRUNCATE m_kept
      - ROLLBACK
    validate:
      returns_value:
        sql: SELECT count(*) FROM m_kept
        equals: "3"

  - id: refresh-concurrently
    description: A materialized view is refreshed without locking out readers.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_source AS SELECT i FROM generate_series(1, 2) i
      - CREATE MATERIALIZED VIEW m_copy AS TABLE m_source
      - CREATE UNIQUE INDEX ON m_copy (i)
      - INSERT INTO m_source VALUES (3)
    probe:
      - REFRESH MATERIALIZED VIEW CONCURRENTLY m_copy
    validate:
      returns_value:
        sql: SELECT sum(i) FROM m_copy
        equals: "6"

  - id: storage-parameters
    description: Storage and autovacuum parameters are kept.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_tuned (i int)
    probe:
      - ALTER TABLE m_tuned SET (fillfactor = 70, autovacuum_enabled = false)
    validate:
      returns_value:
        sql: SELECT reloptions FROM pg_class WHERE oid = 'm_tuned'::regclass
        equals: "{fillfactor=70,autovacuum_enabled=false}"

  - id: add-column-is-instant
    description: A new column with a constant default needs no rewrite.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_grow AS SELECT i FROM generate_series(1, 10) i
      - CREATE TABLE m_grow_was AS SELECT pg_relation_filenode('m_grow') AS node
    probe:
      - ALTER TABLE m_grow ADD j int NOT NULL DEFAULT 7
    validate:
      returns_value:
        sql: >-
          SELECT sum(j) FROM m_grow, m_grow_was WHERE node = pg_relation_filenode('m_grow')
        equals: "70"

  - id: validate-constraint-later
    description: A NOT VALID constraint is checked when it is validated.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_old AS SELECT i FROM generate_series(1, 3) i
      - ALTER TABLE m_old ADD CONSTRAINT big CHECK (i > 2) NOT VALID
    probe:
      - ALTER TABLE m_old VALIDATE CONSTRAINT big
    expect_error: "23514"

  - id: detach-partition
    description: A partition is detached CONCURRENTLY.
    core: true
    alter: true
    serial: true
    setup:
      - CREATE TABLE m_log (i int) PARTITION BY LIST (i)
      - CREATE TABLE m_log_1 PARTITION OF m_log FOR VALUES IN (1)
      - INSERT INTO m_log VALUES (1)
    probe:
      - ALTER TABLE m_log DETACH PARTITION m_log_1 CONCURRENTLY
    validate:
      returns_value:
        sql: SELECT (SELECT count(*) FROM m_log) || ' ' || count(*) FROM m_log_1
        equals: "0 1"

  - id: relation-sizes
    description: The size functions add up.
    core: true
    alter: true
    setup:
      - CREATE TABLE m_size AS SELECT i FROM generate_series(1, 1000) i
      - CREATE INDEX ON m_size (i)
    validate:
      returns_value:
        sql: >-
          SELECT pg_indexes_size(t) > 0 AND pg_total_relation_size(t) = pg_table_size(t) +
          pg_indexes_size(t) FROM to_regclass('m_size') t
        equals: "true"

  - id: alter-system
    description: ALTER SYSTEM writes the setting to the configuration.
    core: false
    alter: true
    serial: true
    probe:
      - ALTER SYSTEM SET log_parameter_max_length = '1234567'
    validate:
      returns_value:
        sql: >-
          SELECT setting FROM pg_file_settings WHERE name = 'log_parameter_max_length' ORDER BY
          seqno DESC
        equals: "1234567"
    teardown:
      - ALTER SYSTEM RESET log_parameter_max_length

  - id: alter-role-set
    description: A role's own setting is kept.
    core: false
    alter: true
    setup:
      - CREATE ROLE tuned_{runid}
    probe:
      - ALTER ROLE tuned_{runid} SET work_mem = '6MB'
    validate:
      returns_value:
        sql: SELECT rolconfig FROM pg_roles WHERE rolname = 'tuned_{runid}'
        equals: "{work_mem=6MB}"
    teardown:
      - DROP ROLE tuned_{runid}
