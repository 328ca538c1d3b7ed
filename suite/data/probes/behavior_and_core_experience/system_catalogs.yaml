# The catalogs and views that drivers, ORMs and monitoring read.
tests:
  - id: catalog-type-oids
    description: Built-in types have the OIDs that drivers assume.
    core: true
    validate:
      returns_value:
        sql: >-
          SELECT '{bool,int8,int4,text,timestamptz,numeric,uuid,jsonb}'::regtype[]::oid[]
        equals: "{16,20,23,25,1184,1700,2950,3802}"

  - id: catalog-columns
    description: pg_attribute and format_type describe columns.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_columns (a numeric(8, 2), b varchar(9)[])
    validate:
      returns_value:
        sql: >-
          SELECT string_agg(format_type(atttypid, atttypmod), '; ' ORDER BY attnum) FROM
          pg_attribute WHERE attrelid = 'c_columns'::regclass AND attnum > 0
        equals: "numeric(8,2); character varying(9)[]"

  - id: catalog-relation-kinds
    description: pg_class tells tables, indexes, sequences and views apart.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_kind (i serial PRIMARY KEY)
      - CREATE VIEW c_kind_view AS TABLE c_kind
    validate:
      returns_value:
        sql: >-
          SELECT string_agg(relkind::text, '' ORDER BY relname) FROM pg_class WHERE relname LIKE
          'c_kind%' AND relnamespace = '{runid}'::regnamespace
        equals: "rSiv"

  - id: catalog-default
    description: pg_attrdef gives a default back as SQL.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_default (s text DEFAULT 'none')
    validate:
      returns_value:
        sql: >-
          SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'c_default'::regclass
        equals: "'none'::text"

  - id: catalog-constraint
    description: pg_get_constraintdef gives a foreign key back as SQL.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_key (i int PRIMARY KEY REFERENCES c_key ON DELETE CASCADE)
    validate:
      returns_value:
        sql: >-
          SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'c_key'::regclass
          AND contype = 'f'
        equals: "FOREIGN KEY (i) REFERENCES c_key(i) ON DELETE CASCADE"

  - id: catalog-index
    description: pg_indexes gives an index back as SQL.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_indexed (i int)
      - CREATE INDEX c_index ON c_indexed (i DESC)
    validate:
      returns_value:
        sql: >-
          SELECT indexdef FROM pg_indexes WHERE schemaname = '{runid}' AND indexname = 'c_index'
        equals: "CREATE INDEX c_index ON {runid}.c_indexed USING btree (i DESC)"

  - id: catalog-function
    description: pg_proc describes a function's arguments.
    core: true
    alter: true
    setup:
      - CREATE FUNCTION c_add(a int, b int DEFAULT 1) RETURNS int RETURN a + b
    validate:
      returns_value:
        sql: SELECT pg_get_function_arguments('c_add'::regproc)
        equals: "a integer, b integer DEFAULT 1"

  - id: catalog-enum
    description: pg_enum keeps the order of labels.
    core: true
    alter: true
    setup:
      - CREATE TYPE c_size AS ENUM ('s', 'l')
    probe:
      - ALTER TYPE c_size ADD VALUE 'm' BEFORE 'l'
    validate:
      returns_value:
        sql: >-
          SELECT string_agg(enumlabel, '' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid =
          'c_size'::regtype
        equals: "sml"

  - id: catalog-comment
    description: A comment can be read back.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_noted (i int)
    probe:
      - COMMENT ON COLUMN c_noted.i IS 'a count'
    validate:
      returns_value:
        sql: SELECT col_description('c_noted'::regclass, 1)
        equals: "a count"

  - id: catalog-dependency
    description: pg_depend ties a serial column to its sequence.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_owner (i serial)
    validate:
      returns_value:
        sql: >-
          SELECT deptype FROM pg_depend WHERE objid = 'c_owner_i_seq'::regclass AND refobjid =
          'c_owner'::regclass
        equals: "a"

  - id: catalog-partition-tree
    description: pg_partition_tree lists a table's partitions.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_tree (i int) PARTITION BY RANGE (i)
      - CREATE TABLE c_leaf PARTITION OF c_tree DEFAULT
    validate:
      returns_value:
        sql: SELECT relid FROM pg_partition_tree('c_tree') WHERE isleaf
        equals: "c_leaf"

  - id: catalog-privileges
    description: A grant shows in the table's access list.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_shared (i int)
    probe:
      - GRANT SELECT ON c_shared TO PUBLIC
    validate:
      returns_value:
        sql: >-
          SELECT privilege_type FROM pg_class, aclexplode(relacl) WHERE oid = 'c_shared'::regclass
          AND grantee = 0
        equals: "SELECT"

  - id: catalog-information-schema
    description: information_schema describes a column.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_standard (s varchar(12) NOT NULL)
    validate:
      returns_value:
        sql: >-
          SELECT concat_ws(' ', data_type, character_maximum_length, is_nullable) FROM
          information_schema.columns WHERE table_schema = '{runid}' AND table_name = 'c_standard'
        equals: "character varying 12 NO"

  - id: catalog-settings
    description: pg_settings gives a setting's unit and type.
    core: true
    validate:
      returns_value:
        sql: SELECT unit || ' ' || vartype FROM pg_settings WHERE name = 'work_mem'
        equals: "kB integer"

  - id: catalog-locks
    description: pg_locks shows a table lock.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_locked ()
    probe:
      - BEGIN
      - LOCK c_locked IN SHARE MODE
    validate:
      returns_value:
        sql: >-
          SELECT mode FROM pg_locks WHERE relation = 'c_locked'::regclass AND pid =
          pg_backend_pid()
        equals: "ShareLock"
    teardown:
      - ROLLBACK

  - id: catalog-table-statistics
    description: The statistics views count inserted rows.
    core: true
    alter: true
    setup:
      - CREATE TABLE c_counted (i int)
    probe:
      - BEGIN
      - INSERT INTO c_counted VALUES (1), (2)
    validate:
      returns_value:
        sql: >-
          SELECT n_tup_ins FROM pg_stat_xact_user_tables WHERE relid = 'c_counted'::regclass
        equals: "2"
    teardown:
      - ROLLBACK

  - id: catalog-stat-io
    description: pg_stat_io has rows for client backends.
    core: true
    supported_versions: [16, 17, 18, 19]
    validate:
      returns_value:
        sql: SELECT count(*) > 0 FROM pg_stat_io WHERE backend_type = 'client backend'
        equals: "true"

  - id: catalog-stat-statements
    description: pg_stat_statements counts a statement, with its constants taken out.
    core: false
    extension: pg_stat_statements
    probe:
      - SELECT 17 AS seen_{runid}, 'a', 2.5, true, 9::int8, 1::int2
    validate:
      returns_value:
        sql: >-
          SELECT count(*) > 0 FROM pg_stat_statements WHERE query LIKE 'SELECT $1 AS seen_%'
        equals: "true"
