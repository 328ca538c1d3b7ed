description: >-
  The standby goes into maintenance as the primary is cut off. With a network_partition_timeout
  longer than the cut, the primary never fences itself.
report: https://github.com/hapostgres/pg_auto_failover/issues/1025
stacks: [pg_auto_failover]
cluster: sync-preferred-2
set: {timeout.network_partition_timeout: 300}
steps:
  - wait: 3s
  - label: {spare: standby}
  - partition: {isolate: [primary], name: cut}
  - cordon: {node: spare}
  - wait: 60s
  - heal: cut
  - wait: 10s
  - heal: all
