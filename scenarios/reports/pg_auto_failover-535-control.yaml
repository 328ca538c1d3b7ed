description: >-
  Both standbys die, then the primary, and the standbys return. With number_sync_standbys at 1
  from the start, the primary acknowledged nothing alone.
report: https://github.com/hapostgres/pg_auto_failover/pull/535
stacks: [pg_auto_failover]
cluster: sync-q-3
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
