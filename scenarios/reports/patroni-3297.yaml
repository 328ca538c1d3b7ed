description: >-
  The leader has the highest failover_priority, is cut off from etcd, and steps down. With 4.0.5 the
  standbys defer to it, although it cannot take the lock.
report: https://github.com/patroni/patroni/pull/3297
stacks: [patroni]
cluster: async-3
set: {version: 4.0.5}
steps:
  - configure: {node: primary, set: {tags.failover_priority: 2}}
  - partition: {between: [primary, control]}
  # So that the election comes when the old leader is up again.
  - partition: {between: [standbys, control], name: others}
  - when: {role: standby, node: primary, at_most: 90s}
  - wait: 10s
  - heal: others
  - wait: 70s
  - heal: all
expect:
  figures:
    findings.no_failover: {at_least: 1}
