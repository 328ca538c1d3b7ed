# What must fit, and what must be refused (the manual's appendix K).
tests:
  - id: limit-1600-columns
    description: A table takes 1,600 columns.
    core: true
    alter: true
    probe:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE TABLE l_wide (%s)', (SELECT string_agg('c' || i || '
        int', ', ') FROM generate_series(1, 1600) i)); END $$
    validate:
      returns_value:
        sql: SELECT relnatts FROM pg_class WHERE oid = 'l_wide'::regclass
        equals: "1600"

  - id: limit-1601-columns
    description: A table takes no more.
    core: true
    alter: true
    probe:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE TABLE l_wider (%s)', (SELECT string_agg('c' || i || '
        int', ', ') FROM generate_series(1, 1601) i)); END $$
    expect_error: "54011"

  - id: limit-32-index-columns
    description: An index takes 32 columns.
    core: true
    alter: true
    setup:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE TABLE l_keys (%s)', (SELECT string_agg('c' || i || '
        int', ', ') FROM generate_series(1, 32) i)); END $$
    probe:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE INDEX ON l_keys (%s)', (SELECT string_agg('c' || i, ',
        ') FROM generate_series(1, 32) i)); END $$
    validate:
      returns_value:
        sql: SELECT indnatts FROM pg_index WHERE indrelid = 'l_keys'::regclass
        equals: "32"

  - id: limit-33-index-columns
    description: An index takes no more.
    core: true
    alter: true
    setup:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE TABLE l_more_keys (%s)', (SELECT string_agg('c' || i ||
        ' int', ', ') FROM generate_series(1, 33) i)); END $$
    probe:
      - >-
        DO $$ BEGIN EXECUTE format('CREATE INDEX ON l_more_keys (%s)', (SELECT string_agg('c' ||
        i, ', ') FROM generate_series(1, 33) i)); END $$
    expect_error: "54011"

  - id: limit-1664-results
    description: A result takes 1,664 columns.
    core: true
    probe:
      - DO $$ BEGIN EXECUTE 'SELECT 1' || repeat(', 1', 1663); END $$

  - id: limit-1665-results
    description: A result takes no more.
    core: true
    probe:
      - DO $$ BEGIN EXECUTE 'SELECT 1' || repeat(', 1', 1664); END $$
    expect_error: "54011"

  - id: limit-function-arguments
    description: A function takes no more than 100 arguments.
    core: true
    probe:
      - DO $$ BEGIN EXECUTE 'SELECT concat(1' || repeat(', 1', 100) || ')'; END $$
    expect_error: "54023"

  - id: limit-identifier-length
    description: A name is cut to 63 bytes.
    core: true
    validate:
      returns_value:
        sql: SELECT length(repeat('n', 80)::name)
        equals: "63"

  - id: limit-array-dimensions
    description: An array has no more than six dimensions.
    core: true
    probe:
      - SELECT array_fill(0, ARRAY[1, 1, 1, 1, 1, 1, 1])
    expect_error: "54000"

  - id: limit-large-value
    description: A value of 8 MB is stored whole.
    core: true
    alter: true
    setup:
      - CREATE TABLE l_large (s text)
    probe:
      - INSERT INTO l_large VALUES (repeat('01234567', 1000000))
    validate:
      returns_value:
        sql: SELECT s = repeat('01234567', 1000000) FROM l_large
        equals: "true"

  - id: limit-one-gigabyte
    description: A value over 1 GB is refused.
    core: true
    probe:
      - SELECT repeat('ab', 2000000000)
    expect_error: "54000"

  - id: limit-btree-entry
    description: A B-tree refuses an entry over a third of a page.
    core: true
    alter: true
    setup:
      - CREATE TABLE l_entry (s text PRIMARY KEY)
    probe:
      - >-
        INSERT INTO l_entry SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i
    expect_error: "54000"

  - id: limit-numeric-digits
    description: A numeric takes 131,072 digits before the point.
    core: true
    validate:
      returns_value:
        sql: SELECT length(repeat('9', 131072)::numeric::text)
        equals: "131072"

  - id: limit-stack-depth
    description: Endless recursion is an error, not a crash.
    core: true
    alter: true
    setup:
      - >-
        CREATE FUNCTION l_again() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN l_again(); END'
    probe:
      - SELECT l_again()
    expect_error: "54001"
