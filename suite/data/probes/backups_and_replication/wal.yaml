# The write-ahead log: positions, checkpoints and durability.
tests:
  - id: wal-lsn-arithmetic
    description: pg_lsn values can be added to and subtracted.
    core: true
    validate:
      returns_value:
        sql: SELECT pg_wal_lsn_diff('1/0'::pg_lsn + 16, '0/FFFFFFF0')
        equals: "32"

  - id: wal-advances
    description: A write moves the insert position on.
    core: true
    alter: true
    setup:
      - CREATE TABLE w_mark AS SELECT pg_current_wal_insert_lsn() AS lsn
    probe:
      - CREATE TABLE w_written AS SELECT i FROM generate_series(1, 100) i
    validate:
      returns_value:
        sql: SELECT pg_current_wal_insert_lsn() > lsn FROM w_mark
        equals: "true"

  - id: wal-flushed-at-commit
    description: A commit is flushed before it is acknowledged.
    core: true
    alter: true
    setup:
      - SET synchronous_commit = local
    probe:
      - CREATE TABLE w_commit AS SELECT pg_current_wal_insert_lsn() AS lsn
    validate:
      returns_value:
        sql: SELECT pg_current_wal_flush_lsn() > lsn FROM w_commit
        equals: "true"

  - id: wal-file-name
    description: A position has a segment file's name.
    core: true
    alter: true
    validate:
      returns_value:
        sql: SELECT pg_walfile_name(pg_current_wal_lsn()) ~ '^[0-9A-F]{24}$'
        equals: "true"

  - id: wal-level
    description: wal_level is enough for a standby.
    core: true
    validate:
      returns_value:
        sql: SELECT current_setting('wal_level') IN ('replica', 'logical')
        equals: "true"

  - id: wal-explain
    description: EXPLAIN counts a statement's WAL records.
    core: true
    alter: true
    setup:
      - CREATE TABLE w_counted (i int)
    validate:
      explain_contains:
        sql: EXPLAIN (ANALYZE, WAL) INSERT INTO w_counted VALUES (1)
        contains: ["WAL: records="]

  - id: wal-unlogged
    description: An unlogged table's rows write no WAL.
    core: true
    alter: true
    setup:
      - CREATE UNLOGGED TABLE w_quiet (i int)
    validate:
      explain_contains:
        sql: EXPLAIN (ANALYZE, WAL) INSERT INTO w_quiet SELECT generate_series(1, 500)
        contains: ["Insert on w_quiet"]
        excludes: ["WAL: records=5"]

  - id: wal-statistics
    description: pg_stat_wal counts bytes.
    core: true
    validate:
      returns_value:
        sql: SELECT wal_bytes >= 0 FROM pg_stat_wal
        equals: "true"

  - id: wal-archiver-view
    description: pg_stat_archiver has its one row.
    core: true
    validate:
      returns_value:
        sql: SELECT count(*) FROM pg_stat_archiver WHERE failed_count >= 0
        equals: "1"

  - id: wal-transaction-status
    description: The fate of a transaction can be asked afterwards.
    core: true
    alter: true
    probe:
      - CREATE TABLE w_fate AS SELECT pg_current_xact_id() AS id
    validate:
      returns_value:
        sql: SELECT pg_xact_status(id) FROM w_fate
        equals: "committed"

  - id: wal-checkpoint
    description: CHECKPOINT moves the checkpoint on.
    core: false
    alter: true
    serial: true
    setup:
      - >-
        CREATE TABLE w_before AS SELECT checkpoint_lsn AS lsn FROM pg_control_checkpoint()
    probe:
      - CHECKPOINT
    validate:
      returns_value:
        sql: SELECT checkpoint_lsn > lsn FROM pg_control_checkpoint(), w_before
        equals: "true"

  - id: wal-switch
    description: pg_switch_wal ends the segment.
    core: false
    alter: true
    serial: true
    setup:
      - >-
        CREATE TABLE w_segment AS SELECT pg_walfile_name(pg_current_wal_insert_lsn()) AS file
    probe:
      - SELECT pg_switch_wal()
    validate:
      returns_value:
        sql: SELECT pg_walfile_name(pg_current_wal_insert_lsn()) <> file FROM w_segment
        equals: "true"

  - id: wal-restore-point
    description: A restore point has a position.
    core: false
    alter: true
    validate:
      returns_value:
        sql: SELECT pg_create_restore_point('{runid}') > '0/0'
        equals: "true"

  - id: wal-two-phase-commit
    description: A prepared transaction can be committed; this needs max_prepared_transactions.
    core: false
    alter: true
    serial: true
    setup:
      - CREATE TABLE w_prepared (i int)
    probe:
      - BEGIN
      - INSERT INTO w_prepared VALUES (1)
      - PREPARE TRANSACTION '{runid}'
      - COMMIT PREPARED '{runid}'
    validate:
      returns_value:
        sql: SELECT count(*) FROM w_prepared
        equals: "1"
    teardown:
      - ROLLBACK PREPARED '{runid}'
