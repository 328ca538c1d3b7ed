# What pg_dump, backup tools and integrity checks need of a server.
tests:
  - id: dump-transaction
    description: The transaction that pg_dump opens is accepted.
    core: true
    probe:
      - BEGIN
      - SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY
      - SET row_security = off
      - SET synchronize_seqscans = off
    validate:
      returns_value:
        sql: SHOW transaction_isolation
        equals: "repeatable read"
    teardown:
      - ROLLBACK

  - id: dump-exported-snapshot
    description: A snapshot can be exported, for a parallel dump.
    core: true
    probe:
      - BEGIN ISOLATION LEVEL REPEATABLE READ
    validate:
      returns_value:
        sql: SELECT pg_export_snapshot() ~ '^[0-9A-F-]+$'
        equals: "true"
    teardown:
      - ROLLBACK

  - id: dump-copy-out
    description: COPY TO STDOUT works in each format.
    core: true
    probe:
      - COPY (SELECT 1) TO STDOUT (FORMAT text)
      - COPY (SELECT 1) TO STDOUT (FORMAT csv)
      - COPY (SELECT 1) TO STDOUT (FORMAT binary)

  - id: dump-view-definition
    description: A view's definition can be run again.
    core: true
    alter: true
    setup:
      - CREATE VIEW d_first AS SELECT sum(i) AS total FROM generate_series(1, 4) i
    probe:
      - >-
        DO $$ BEGIN EXECUTE 'CREATE VIEW d_second AS ' || pg_get_viewdef('d_first'); END $$
    validate:
      returns_value:
        sql: SELECT total FROM d_second
        equals: "10"

  - id: dump-sequence-value
    description: setval restores a sequence.
    core: true
    alter: true
    setup:
      - CREATE SEQUENCE d_next
    probe:
      - SELECT pg_catalog.setval('d_next', 41, true)
    validate:
      returns_value:
        sql: SELECT nextval('d_next')
        equals: "42"

  - id: backup-start-stop
    description: A base backup can be started and stopped, and gives its label.
    core: false
    alter: true
    serial: true
    supported_versions: [15, 16, 17, 18, 19]
    probe:
      - SELECT pg_backup_start('{runid}', true)
    validate:
      returns_value:
        sql: "SELECT labelfile LIKE '%LABEL: {runid}%' FROM pg_backup_stop(false)"
        equals: "true"

  - id: backup-start-stop-14
    description: The same, by the names that 14 has.
    core: false
    alter: true
    serial: true
    supported_versions: [14]
    probe:
      - SELECT pg_start_backup('{runid}', true, false)
    validate:
      returns_value:
        sql: "SELECT labelfile LIKE '%LABEL: {runid}%' FROM pg_stop_backup(false, false)"
        equals: "true"

  - id: amcheck-btree
    description: amcheck finds a sound index sound.
    core: false
    alter: true
    extension: amcheck
    setup:
      - CREATE TABLE d_checked AS SELECT i FROM generate_series(1, 500) i
      - CREATE INDEX d_checked_ix ON d_checked (i)
    probe:
      - SELECT bt_index_check('d_checked_ix', true)
    validate:
      returns_value:
        sql: SELECT count(*) FROM verify_heapam('d_checked')
        equals: "0"

  - id: pageinspect-heap
    description: pageinspect reads a table's page.
    core: false
    alter: true
    extension: pageinspect
    setup:
      - CREATE TABLE d_page AS SELECT i FROM generate_series(1, 7) i
    validate:
      returns_value:
        sql: SELECT count(*) FROM heap_page_items(get_raw_page('d_page', 0))
        equals: "7"

  - id: pgstattuple-counts
    description: pgstattuple counts live rows.
    core: false
    alter: true
    extension: pgstattuple
    setup:
      - CREATE TABLE d_tuples AS SELECT i FROM generate_series(1, 9) i
    validate:
      returns_value:
        sql: SELECT tuple_count FROM pgstattuple('d_tuples')
        equals: "9"
