description: >-
  Patroni 3.0.2 stalls on the leader, and then on its successor. The first wakes, finds the lock
  free and takes it, on its old timeline.
report: https://github.com/patroni/patroni/pull/2787
stacks: [patroni]
cluster: async-3
set: {instances: 2, store: etcd-v2, version: 3.0.2}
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
  convergence: any
  figures:
    timeline_regressions: {at_least: 1}
