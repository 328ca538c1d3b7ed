description: >-
  Both standbys die and the primary goes on alone. number_sync_standbys is raised to 1, the
  primary dies, and the standbys return and elect one that lacks those writes.
report: https://github.com/hapostgres/pg_auto_failover/pull/535
stacks: [pg_auto_failover]
cluster: sync-q-3
set: {number_sync_standbys: 0}
steps:
  - wait: 3s
  - label: {old: primary}
  - kill: {node: standbys, name: standbys}
  - wait: 50s
  - synchronous: {standbys: 1}
  - wait: 10s
  - kill: {node: old}
  - heal: standbys
  - wait: {until: takeover, at_most: 120s}
  - heal: all
expect:
  durability: violated
