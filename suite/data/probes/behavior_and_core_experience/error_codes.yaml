# SQLSTATEs that applications and drivers act on (the manual's appendix A).
tests:
  - id: error-unique-violation
    description: A duplicate key.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_unique (i int PRIMARY KEY)
    probe:
      - INSERT INTO e_unique VALUES (1), (1)
    expect_error: "23505"

  - id: error-foreign-key-violation
    description: A reference to a missing row.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_tree (i int PRIMARY KEY, parent int REFERENCES e_tree)
    probe:
      - INSERT INTO e_tree VALUES (1, 2)
    expect_error: "23503"

  - id: error-not-null-violation
    description: NULL in a NOT NULL column.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_null (i int NOT NULL)
    probe:
      - INSERT INTO e_null VALUES (NULL)
    expect_error: "23502"

  - id: error-check-violation
    description: A row that fails a CHECK.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_check (i int CHECK (i > 0))
    probe:
      - INSERT INTO e_check VALUES (0)
    expect_error: "23514"

  - id: error-exclusion-violation
    description: Overlapping ranges under an exclusion constraint.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_rooms (r int4range, EXCLUDE USING gist (r WITH &&))
    probe:
      - INSERT INTO e_rooms VALUES ('[1,5)'), ('[4,9)')
    expect_error: "23P01"

  - id: error-deferred-constraint
    description: A deferred constraint fails at COMMIT, not before.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_late (i int UNIQUE DEFERRABLE INITIALLY DEFERRED)
    probe:
      - BEGIN
      - INSERT INTO e_late VALUES (1), (1)
      - COMMIT
    expect_error: "23505"

  - id: error-division-by-zero
    description: Division by zero.
    core: true
    probe:
      - SELECT 1.0 / 0
    expect_error: "22012"

  - id: error-out-of-range
    description: Integer overflow is an error and does not wrap.
    core: true
    probe:
      - SELECT 2147483647 + 1
    expect_error: "22003"

  - id: error-string-truncation
    description: Text too long for its column is refused, not cut.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_short (s varchar(3))
    probe:
      - INSERT INTO e_short VALUES ('four')
    expect_error: "22001"

  - id: error-invalid-text
    description: Text that is no integer.
    core: true
    probe:
      - SELECT '12x'::int
    expect_error: "22P02"

  - id: error-datetime-overflow
    description: A date that does not exist.
    core: true
    probe:
      - SELECT date '2025-02-30'
    expect_error: "22008"

  - id: error-invalid-regular-expression
    description: A broken regular expression.
    core: true
    probe:
      - SELECT 'a' ~ '('
    expect_error: "2201B"

  - id: error-invalid-byte-sequence
    description: Bytes that are not UTF-8.
    core: true
    probe:
      - SELECT convert_from('\xff', 'UTF8')
    expect_error: "22021"

  - id: error-cardinality-violation
    description: A scalar subquery with two rows.
    core: true
    probe:
      - SELECT (SELECT generate_series(1, 2))
    expect_error: "21000"

  - id: error-syntax
    description: A syntax error.
    core: true
    probe:
      - SELECT FROM WHERE
    expect_error: "42601"

  - id: error-undefined-table
    description: A missing table.
    core: true
    probe:
      - TABLE e_absent
    expect_error: "42P01"

  - id: error-undefined-column
    description: A missing column.
    core: true
    probe:
      - SELECT absent FROM (SELECT 1) one
    expect_error: "42703"

  - id: error-undefined-function
    description: A missing function.
    core: true
    probe:
      - SELECT e_absent(1)
    expect_error: "42883"

  - id: error-ambiguous-column
    description: A column that two tables have.
    core: true
    probe:
      - SELECT i FROM (SELECT 1 AS i) a, (SELECT 2 AS i) b
    expect_error: "42702"

  - id: error-grouping
    description: A column that is neither grouped nor aggregated.
    core: true
    probe:
      - SELECT i, count(*) FROM generate_series(1, 2) i
    expect_error: "42803"

  - id: error-duplicate-table
    description: A table made twice.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_twice ()
    probe:
      - CREATE TABLE e_twice ()
    expect_error: "42P07"

  - id: error-generated-always
    description: A value for an identity column that is GENERATED ALWAYS.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_identity (i int GENERATED ALWAYS AS IDENTITY)
    probe:
      - INSERT INTO e_identity VALUES (1)
    expect_error: "428C9"

  - id: error-dependent-objects
    description: Dropping a table that a view needs.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_base (i int)
      - CREATE VIEW e_above AS TABLE e_base
    probe:
      - DROP TABLE e_base
    expect_error: "2BP01"

  - id: error-check-option
    description: A row that a view WITH CHECK OPTION would not show.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_all (i int)
      - CREATE VIEW e_positive AS SELECT i FROM e_all WHERE i > 0 WITH CHECK OPTION
    probe:
      - INSERT INTO e_positive VALUES (-1)
    expect_error: "44000"

  - id: error-read-only-transaction
    description: A write in a read-only transaction.
    core: true
    alter: true
    probe:
      - BEGIN READ ONLY
      - CREATE TABLE e_never ()
    expect_error: "25006"

  - id: error-active-transaction
    description: VACUUM inside a transaction block.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_busy ()
    probe:
      - BEGIN
      - VACUUM e_busy
    expect_error: "25001"

  - id: error-no-active-transaction
    description: SAVEPOINT outside a transaction block.
    core: true
    probe:
      - SAVEPOINT nowhere
    expect_error: "25P01"

  - id: error-invalid-cursor
    description: A missing cursor.
    core: true
    probe:
      - FETCH e_absent
    expect_error: "34000"

  - id: error-invalid-statement-name
    description: A missing prepared statement; drivers prepare it again on this code.
    core: true
    probe:
      - EXECUTE e_absent
    expect_error: "26000"

  - id: error-cached-plan-changed
    description: A prepared statement whose result type has changed.
    core: true
    alter: true
    setup:
      - CREATE TABLE e_shape (i int)
      - PREPARE e_shape AS TABLE e_shape
    probe:
      - ALTER TABLE e_shape ADD j int
      - EXECUTE e_shape
    expect_error: "0A000"

  - id: error-sequence-exhausted
    description: A sequence past its end.
    core: true
    alter: true
    setup:
      - CREATE SEQUENCE e_few MAXVALUE 2
    probe:
      - SELECT nextval('e_few') FROM generate_series(1, 3)
    expect_error: "2200H"

  - id: error-raise-exception
    description: RAISE with no code.
    core: true
    probe:
      - DO $$ BEGIN RAISE 'no'; END $$
    expect_error: "P0001"

  - id: error-raise-own-code
    description: RAISE with a code of the user's.
    core: true
    probe:
      - DO $$ BEGIN RAISE SQLSTATE 'U1234'; END $$
    expect_error: "U1234"

  - id: error-insufficient-privilege
    description: Reading a table without the right to.
    core: false
    alter: true
    setup:
      - CREATE ROLE outsider_{runid}
      - GRANT outsider_{runid} TO CURRENT_USER
      - CREATE TABLE e_private ()
    probe:
      - SET ROLE outsider_{runid}
      - TABLE {runid}.e_private
    expect_error: "42501"
    teardown:
      - RESET ROLE
      - DROP ROLE outsider_{runid}
