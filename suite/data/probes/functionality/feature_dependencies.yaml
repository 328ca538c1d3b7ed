# Features that other software is built on: procedures, triggers and extensions.
tests:
  - id: feature-plpgsql-exception
    description: A PL/pgSQL handler undoes only its own block.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_caught (i int)
    probe:
      - >-
        DO $$ BEGIN INSERT INTO f_caught VALUES (1); BEGIN INSERT INTO f_caught VALUES (2);
        PERFORM 1 / 0; EXCEPTION WHEN division_by_zero THEN NULL; END; END $$
    validate:
      returns_value:
        sql: SELECT sum(i) FROM f_caught
        equals: "1"

  - id: feature-procedure-commits
    description: A procedure can commit and roll back.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_steps (i int)
      - >-
        CREATE PROCEDURE f_two() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO f_steps VALUES (1);
        COMMIT; INSERT INTO f_steps VALUES (2); ROLLBACK; END $$
    probe:
      - CALL f_two()
    validate:
      returns_value:
        sql: SELECT sum(i) FROM f_steps
        equals: "1"

  - id: feature-row-trigger
    description: A BEFORE trigger changes the row.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_loud (s text)
      - >-
        CREATE FUNCTION f_shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.s :=
        upper(NEW.s); RETURN NEW; END $$
      - >-
        CREATE TRIGGER shout BEFORE INSERT ON f_loud FOR EACH ROW EXECUTE FUNCTION f_shout()
    probe:
      - INSERT INTO f_loud VALUES ('hi')
    validate:
      returns_value:
        sql: SELECT s FROM f_loud
        equals: "HI"

  - id: feature-generated-column
    description: A stored generated column follows its source.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_square (i int, sq int GENERATED ALWAYS AS (i * i) STORED)
      - INSERT INTO f_square VALUES (2)
    probe:
      - UPDATE f_square SET i = 9
    validate:
      returns_value:
        sql: SELECT sq FROM f_square
        equals: "81"

  - id: feature-upsert
    description: ON CONFLICT updates the row that is there.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_hits (k int PRIMARY KEY, n int)
      - INSERT INTO f_hits VALUES (1, 5)
    probe:
      - >-
        INSERT INTO f_hits VALUES (1, 2) ON CONFLICT (k) DO UPDATE SET n = f_hits.n + excluded.n
    validate:
      returns_value:
        sql: SELECT n FROM f_hits
        equals: "7"

  - id: feature-merge
    description: MERGE deletes and inserts in one statement.
    core: true
    alter: true
    supported_versions: [15, 16, 17, 18, 19]
    setup:
      - CREATE TABLE f_merged AS SELECT i FROM generate_series(1, 2) i
    probe:
      - >-
        MERGE INTO f_merged m USING (VALUES (2), (5)) v (i) ON m.i = v.i WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED THEN INSERT VALUES (v.i)
    validate:
      returns_value:
        sql: SELECT sum(i) FROM f_merged
        equals: "6"

  - id: feature-transactional-ddl
    description: ROLLBACK undoes CREATE TABLE, as migration tools expect.
    core: true
    alter: true
    probe:
      - BEGIN
      - CREATE TABLE f_undone ()
      - ROLLBACK
    validate:
      returns_value:
        sql: SELECT to_regclass('f_undone') IS NULL
        equals: "true"

  - id: feature-savepoint
    description: Rolling back to a savepoint keeps what came before it.
    core: true
    alter: true
    setup:
      - CREATE TABLE f_saved (i int)
    probe:
      - BEGIN
      - INSERT INTO f_saved VALUES (1)
      - SAVEPOINT s
      - INSERT INTO f_saved VALUES (2)
      - ROLLBACK TO s
      - COMMIT
    validate:
      returns_value:
        sql: SELECT sum(i) FROM f_saved
        equals: "1"

  - id: feature-row-security
    description: A policy hides rows from another role.
    core: false
    alter: true
    setup:
      - CREATE ROLE tenant_{runid}
      - GRANT tenant_{runid} TO CURRENT_USER
      - CREATE TABLE f_rows AS SELECT i FROM generate_series(1, 10) i
      - GRANT USAGE ON SCHEMA {runid} TO PUBLIC
      - GRANT SELECT ON f_rows TO PUBLIC
    probe:
      - ALTER TABLE f_rows ENABLE ROW LEVEL SECURITY
      - CREATE POLICY few ON f_rows USING (i < 4)
    validate:
      setup:
        - SET ROLE tenant_{runid}
      returns_value:
        sql: SELECT count(*) FROM f_rows
        equals: "3"
    teardown:
      - RESET ROLE
      - DROP ROLE tenant_{runid}

  - id: feature-pgcrypto
    description: pgcrypto decrypts what it encrypted.
    core: false
    extension: pgcrypto
    validate:
      returns_value:
        sql: SELECT pgp_sym_decrypt(pgp_sym_encrypt('ledger', 'key'), 'key')
        equals: "ledger"

  - id: feature-fuzzystrmatch
    description: fuzzystrmatch gives an edit distance.
    core: false
    extension: fuzzystrmatch
    validate:
      returns_value:
        sql: SELECT levenshtein('primary', 'binary')
        equals: "3"

  - id: feature-intarray
    description: intarray sorts and removes duplicates.
    core: false
    extension: intarray
    validate:
      returns_value:
        sql: SELECT uniq(sort('{3,1,3,2}'::int[]))
        equals: "{1,2,3}"

  - id: feature-postgres-fdw
    description: postgres_fdw plans to run a filter on the remote server.
    core: false
    alter: true
    extension: postgres_fdw
    setup:
      - CREATE SERVER far_{runid} FOREIGN DATA WRAPPER postgres_fdw
      - CREATE USER MAPPING FOR CURRENT_USER SERVER far_{runid}
      - CREATE FOREIGN TABLE f_far (i int) SERVER far_{runid}
    validate:
      explain_contains:
        sql: EXPLAIN VERBOSE SELECT i FROM f_far WHERE i = 4
        contains: ["Remote SQL", "WHERE ((i = 4))"]
    teardown:
      - DROP SERVER far_{runid} CASCADE
