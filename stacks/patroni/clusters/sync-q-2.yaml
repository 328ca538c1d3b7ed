# Two instances; the standby must have each commit.
instances: 2
synchronous_mode: quorum
synchronous_mode_strict: true
synchronous_node_count: 1
failsafe_mode: true
postgresql:
  use_pg_rewind: true
