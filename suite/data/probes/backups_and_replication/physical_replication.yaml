# What failover managers and their monitoring ask a server.
tests:
  - id: recovery-state
    description: A server in recovery has a replay position.
    core: true
    validate:
      returns_value:
        sql: SELECT NOT pg_is_in_recovery() OR pg_last_wal_replay_lsn() IS NOT NULL
        equals: "true"

  - id: hot-standby-setting
    description: in_hot_standby agrees with pg_is_in_recovery.
    core: true
    validate:
      returns_value:
        sql: SELECT current_setting('in_hot_standby')::bool = pg_is_in_recovery()
        equals: "true"

  - id: replication-view
    description: pg_stat_replication has the columns that lag is read from.
    core: true
    probe:
      - >-
        SELECT application_name, state, sync_state, sent_lsn, flush_lsn, replay_lsn, replay_lag
        FROM pg_stat_replication

  - id: wal-receiver-view
    description: pg_stat_wal_receiver has the columns that a standby is watched by.
    core: true
    probe:
      - >-
        SELECT status, flushed_lsn, received_tli, sender_host FROM pg_stat_wal_receiver

  - id: synchronous-commit-levels
    description: synchronous_commit takes each of its levels.
    core: true
    probe:
      - SET synchronous_commit = off
      - SET synchronous_commit = local
      - SET synchronous_commit = remote_write
      - SET synchronous_commit = remote_apply
    validate:
      returns_value:
        sql: SHOW synchronous_commit
        equals: "remote_apply"

  - id: replay-pause-on-primary
    description: A primary refuses to say whether replay is paused.
    core: true
    alter: true
    probe:
      - SELECT pg_is_wal_replay_paused()
    expect_error: "55000"

  - id: physical-slot
    description: A physical slot reserves WAL.
    core: false
    alter: true
    probe:
      - SELECT pg_create_physical_replication_slot('held_{runid}', true, true)
    validate:
      returns_value:
        sql: >-
          SELECT slot_type FROM pg_replication_slots WHERE slot_name = 'held_{runid}' AND
          restart_lsn IS NOT NULL
        equals: "physical"
    teardown:
      - SELECT pg_drop_replication_slot('held_{runid}')

  - id: system-identifier
    description: The control file gives a system identifier and a timeline.
    core: false
    validate:
      returns_value:
        sql: >-
          SELECT system_identifier <> 0 AND timeline_id > 0 FROM pg_control_system(),
          pg_control_checkpoint()
        equals: "true"
