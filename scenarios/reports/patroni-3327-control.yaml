description: >-
  Both standbys stop, then the leader, and the standbys return. PostgreSQL's own
  synchronous_standby_names makes commits wait, and Patroni, which keeps no list of them, elects
  one.
report: https://github.com/patroni/patroni/issues/3327
stacks: [patroni]
cluster: async-3
set: {postgresql.parameters.synchronous_standby_names: "*"}
steps:
  - label: {old: primary, a: standby, b: other-standby}
  - stop: {node: [a, b], gap: 2s}
  - wait: 15s
  - stop: {node: old}
  - start: {node: [a, b]}
  - wait: horizon
  - heal: all
expect:
  failover: yes
