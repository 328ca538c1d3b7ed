# Publications, subscriptions and logical decoding. Decoding needs wal_level = logical.
tests:
  - id: publication-of-table
    description: A publication lists its table.
    core: true
    alter: true
    setup:
      - CREATE TABLE r_listed (i int PRIMARY KEY)
    probe:
      - CREATE PUBLICATION listed_{runid} FOR TABLE r_listed
    validate:
      returns_value:
        sql: SELECT tablename FROM pg_publication_tables WHERE pubname = 'listed_{runid}'
        equals: "r_listed"
    teardown:
      - DROP PUBLICATION listed_{runid}

  - id: publication-of-inserts
    description: A publication can leave out deletes.
    core: true
    alter: true
    probe:
      - CREATE PUBLICATION inserts_{runid} WITH (publish = 'insert')
    validate:
      returns_value:
        sql: >-
          SELECT pubinsert AND NOT pubdelete FROM pg_publication WHERE pubname = 'inserts_{runid}'
        equals: "true"
    teardown:
      - DROP PUBLICATION inserts_{runid}

  - id: publication-row-filter
    description: A publication can filter rows and choose columns.
    core: true
    alter: true
    supported_versions: [15, 16, 17, 18, 19]
    setup:
      - CREATE TABLE r_filtered (i int PRIMARY KEY, secret text)
    probe:
      - CREATE PUBLICATION filtered_{runid} FOR TABLE r_filtered (i) WHERE (i > 5)
    validate:
      returns_value:
        sql: >-
          SELECT attnames::text || rowfilter FROM pg_publication_tables WHERE pubname =
          'filtered_{runid}'
        equals: "{i}(i > 5)"
    teardown:
      - DROP PUBLICATION filtered_{runid}

  - id: publication-needs-identity
    description: A published table with no replica identity refuses updates.
    core: true
    alter: true
    setup:
      - CREATE TABLE r_keyless AS SELECT i FROM generate_series(1, 1) i
      - CREATE PUBLICATION keyless_{runid} FOR TABLE r_keyless
    probe:
      - UPDATE r_keyless SET i = 2
    expect_error: "55000"
    teardown:
      - DROP PUBLICATION keyless_{runid}

  - id: replica-identity-full
    description: REPLICA IDENTITY FULL is kept.
    core: true
    alter: true
    setup:
      - CREATE TABLE r_whole (i int)
    probe:
      - ALTER TABLE r_whole REPLICA IDENTITY FULL
    validate:
      returns_value:
        sql: SELECT relreplident FROM pg_class WHERE oid = 'r_whole'::regclass
        equals: "f"

  - id: subscription-unconnected
    description: A subscription can be made without connecting.
    core: false
    alter: true
    serial: true  # so that it comes late: a server that fails to load its library may load no other
    probe:
      - >-
        CREATE SUBSCRIPTION idle_{runid} CONNECTION 'dbname=none' PUBLICATION none_at_all WITH
        (connect = false, slot_name = NONE)
    validate:
      returns_value:
        sql: SELECT subenabled FROM pg_subscription WHERE subname = 'idle_{runid}'
        equals: "false"
    teardown:
      - DROP SUBSCRIPTION idle_{runid}

  - id: logical-decoding
    description: pgoutput decodes an insert.
    core: false
    alter: true
    serial: true
    setup:
      - CREATE TABLE r_decoded (i int PRIMARY KEY)
      - CREATE PUBLICATION decoded_{runid} FOR TABLE r_decoded
      - SET synchronous_commit = local
      - SELECT pg_create_logical_replication_slot('decoded_{runid}', 'pgoutput', true)
    probe:
      - INSERT INTO r_decoded VALUES (1)
    validate:
      returns_value:
        sql: >-
          SELECT count(*) FROM pg_logical_slot_get_binary_changes('decoded_{runid}', NULL, NULL,
          'proto_version', '1', 'publication_names', 'decoded_{runid}') WHERE get_byte(data, 0) =
          ascii('I')
        equals: "1"
    teardown:
      - SELECT pg_drop_replication_slot('decoded_{runid}')
      - DROP PUBLICATION decoded_{runid}

  - id: replication-origin
    description: A replication origin keeps its progress.
    core: false
    alter: true
    setup:
      - SELECT pg_replication_origin_create('origin_{runid}')
    probe:
      - SELECT pg_replication_origin_advance('origin_{runid}', '1/A0')
    validate:
      returns_value:
        sql: SELECT pg_replication_origin_progress('origin_{runid}', false) = '1/A0'
        equals: "true"
    teardown:
      - SELECT pg_replication_origin_drop('origin_{runid}')

  - id: replica-role-skips-triggers
    description: session_replication_role = replica turns off foreign-key triggers.
    core: false
    alter: true
    setup:
      - CREATE TABLE r_applied (i int PRIMARY KEY, parent int REFERENCES r_applied)
    probe:
      - SET session_replication_role = replica
      - INSERT INTO r_applied VALUES (1, 9)
    validate:
      returns_value:
        sql: SELECT parent FROM r_applied
        equals: "9"
