# Sessions, their settings and their identity.
tests:
  - id: session-identity
    description: The session knows its role and its database.
    core: true
    validate:
      returns_value:
        sql: SELECT current_user || ' ' || current_database()
        equals: "{user} {dbname}"

  - id: session-version-number
    description: server_version_num agrees with server_version.
    core: true
    validate:
      returns_value:
        sql: >-
          SELECT current_setting('server_version_num')::int / 10000 =
          substring(current_setting('server_version') FROM '^[0-9]+')::int
        equals: "true"

  - id: session-backend-visible
    description: The session finds its own running query in pg_stat_activity.
    core: true
    validate:
      returns_value:
        sql: SELECT state FROM pg_stat_activity WHERE pid = pg_backend_pid()
        equals: "active"

  - id: session-application-name
    description: A new application_name shows in pg_stat_activity.
    core: true
    probe:
      - SET application_name = 'renamed by a probe'
    validate:
      returns_value:
        sql: SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()
        equals: "renamed by a probe"

  - id: session-set-local
    description: SET LOCAL ends with its transaction.
    core: true
    setup:
      - SET work_mem = '5MB'
    probe:
      - BEGIN
      - SET LOCAL work_mem = '9MB'
      - COMMIT
    validate:
      returns_value:
        sql: SHOW work_mem
        equals: "5MB"

  - id: session-set-rolled-back
    description: ROLLBACK undoes a SET.
    core: true
    setup:
      - SET lock_timeout = '7s'
    probe:
      - BEGIN
      - SET lock_timeout = '8s'
      - ROLLBACK
    validate:
      returns_value:
        sql: SHOW lock_timeout
        equals: "7s"

  - id: session-custom-setting
    description: A setting with a dotted name of the user's own can be set and read.
    core: true
    probe:
      - SELECT set_config('shop.tenant', '42', false)
    validate:
      returns_value:
        sql: SELECT current_setting('shop.tenant')
        equals: "42"

  - id: session-time-zone
    description: SET TIME ZONE changes how a timestamptz is shown, with summer time.
    core: true
    setup:
      - SET DateStyle = ISO
    probe:
      - SET TIME ZONE 'Europe/Riga'
    validate:
      returns_value:
        sql: SELECT timestamptz '2025-07-01 09:00+00'
        equals: "2025-07-01 12:00:00+03"

  - id: session-client-encoding
    description: The client encoding can be changed.
    core: true
    probe:
      - SET client_encoding = 'SQL_ASCII'
    validate:
      returns_value:
        sql: SELECT pg_client_encoding()
        equals: "SQL_ASCII"

  - id: session-prepared-statement
    description: A prepared statement lasts, and takes parameters.
    core: true
    probe:
      - PREPARE twice(int) AS SELECT 2 * $1
    validate:
      returns_value:
        sql: EXECUTE twice(21)
        equals: "42"

  - id: session-held-cursor
    description: A cursor WITH HOLD outlives its transaction and keeps its place.
    core: true
    probe:
      - BEGIN
      - DECLARE held CURSOR WITH HOLD FOR SELECT generate_series(1, 9)
      - MOVE 4 IN held
      - COMMIT
    validate:
      returns_value:
        sql: FETCH held
        equals: "5"

  - id: session-temporary-table
    description: ON COMMIT DELETE ROWS empties a temporary table.
    core: true
    alter: true
    probe:
      - CREATE TEMP TABLE fleeting (i int) ON COMMIT DELETE ROWS
      - INSERT INTO fleeting VALUES (1)
    validate:
      returns_value:
        sql: SELECT count(*) FROM fleeting
        equals: "0"

  - id: session-advisory-lock
    description: A session's advisory lock shows in pg_locks.
    core: true
    probe:
      - SELECT pg_advisory_lock_shared(7001)
    validate:
      returns_value:
        sql: SELECT mode FROM pg_locks WHERE objid = 7001 AND pid = pg_backend_pid()
        equals: "ShareLock"

  - id: session-listen
    description: LISTEN registers its channel.
    core: true
    alter: true
    probe:
      - LISTEN orders
      - NOTIFY orders, 'new'
    validate:
      returns_value:
        sql: SELECT pg_listening_channels()
        equals: "orders"

  - id: session-discard-all
    description: DISCARD ALL drops prepared statements, as poolers expect.
    core: true
    setup:
      - PREPARE stale AS SELECT 1
    probe:
      - DISCARD ALL
    validate:
      returns_value:
        sql: SELECT count(*) FROM pg_prepared_statements
        equals: "0"

  - id: session-statement-timeout
    description: statement_timeout cancels a long statement.
    core: true
    setup:
      - SET statement_timeout = '200ms'
    probe:
      - SELECT pg_sleep(20)
    expect_error: "57014"
    teardown:
      - RESET statement_timeout

  - id: session-cancel-backend
    description: pg_cancel_backend cancels the running statement.
    core: true
    probe:
      - SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(20)
    expect_error: "57014"

  - id: session-implicit-transaction
    description: The statements of one simple query are one transaction.
    core: true
    alter: true
    setup:
      - CREATE TABLE batch (i int)
    probe:
      - INSERT INTO batch VALUES (1); SELECT 1 / 0
    expect_error: "22012"
    validate:
      returns_value:
        sql: SELECT count(*) FROM batch
        equals: "0"

  - id: session-set-role
    description: SET ROLE changes current_user and leaves session_user.
    core: false
    alter: true
    setup:
      - CREATE ROLE guest_{runid}
      - GRANT guest_{runid} TO CURRENT_USER
    probe:
      - SET ROLE guest_{runid}
    validate:
      returns_value:
        sql: SELECT current_user = 'guest_{runid}' AND session_user <> current_user
        equals: "true"
    teardown:
      - RESET ROLE
      - DROP ROLE guest_{runid}

  - id: session-scram-password
    description: A password is stored as a SCRAM verifier.
    core: false
    alter: true
    setup:
      - SET password_encryption = 'scram-sha-256'
    probe:
      - CREATE ROLE scram_{runid} NOLOGIN PASSWORD 'for a role that cannot log in'
    validate:
      returns_value:
        sql: SELECT left(rolpassword, 14) FROM pg_authid WHERE rolname = 'scram_{runid}'
        equals: "SCRAM-SHA-256$"
    teardown:
      - DROP ROLE scram_{runid}
