# Five instances; two chosen standbys must have each commit.
instances: 5
synchronous_mode: on
synchronous_mode_strict: true
synchronous_node_count: 2
failsafe_mode: true
postgresql:
  use_pg_rewind: true
