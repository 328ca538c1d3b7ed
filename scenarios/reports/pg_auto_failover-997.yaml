description: >-
  Only the link between the two nodes is cut. The monitor sees both, so it leaves replication
  synchronous, and every commit hangs.
report: https://github.com/hapostgres/pg_auto_failover/issues/997
stacks: [pg_auto_failover]
cluster: sync-preferred-2
steps:
  - wait: 3s
  - partition: {between: [primary, standby]}
  - wait: horizon
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_least: 60}
