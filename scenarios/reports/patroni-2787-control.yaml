description: >-
  Patroni stalls on the leader, and then on its successor. Since 3.1.0 the first sees that its
  timeline is old; with check_timeline it stays out of the race.
report: https://github.com/patroni/patroni/pull/2787
stacks: [patroni]
cluster: async-3
# By etcd's v3 API it may wake with a cached view, and take the lock back: see docs/findings.md.
set: {instances: 2, store: etcd-v2, check_timeline: true}
steps:
  - wait: 3s
  - label: {old: primary, new: standby}
  - pause: {node: old, process: agent, name: first}
  - wait: {until: takeover, at_most: 60s}
  - wait: 15s
  - pause: {node: new, process: agent, name: second}
  - wait: horizon
  - heal: first
  - wait: 15s
  - kill: {node: new}
  - heal: all
expect:
  durability: violated
  single_acker: violated
  figures:
    timeline_regressions: {at_most: 0}
