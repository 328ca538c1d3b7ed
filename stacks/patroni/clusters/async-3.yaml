# Three instances, asynchronous replication.
instances: 3
synchronous_mode: off
failsafe_mode: false
postgresql:
  use_pg_rewind: true
