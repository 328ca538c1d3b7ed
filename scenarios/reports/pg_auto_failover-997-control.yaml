description: >-
  Only the link between the two nodes is cut. With the standby out of the replication quorum,
  commits go on.
report: https://github.com/hapostgres/pg_auto_failover/issues/997
stacks: [pg_auto_failover]
cluster: sync-preferred-2
set: {replication_quorum: false}
steps:
  - wait: 3s
  - partition: {between: [primary, standby]}
  - wait: horizon
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_most: 10}
