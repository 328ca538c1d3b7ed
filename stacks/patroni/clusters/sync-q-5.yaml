# Five instances; any two standbys must have each commit.
instances: 5
synchronous_mode: quorum
synchronous_mode_strict: true
synchronous_node_count: 2
failsafe_mode: true
postgresql:
  use_pg_rewind: true
