# Three instances; one chosen standby must have each commit.
instances: 3
synchronous_mode: on
synchronous_mode_strict: true
synchronous_node_count: 1
failsafe_mode: true
postgresql:
  use_pg_rewind: true
