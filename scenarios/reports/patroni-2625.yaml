description: >-
  etcd shares the three database hosts, and failsafe mode is on. Two standby hosts go down in turn.
  etcd loses its quorum, one member cannot answer the failsafe call, and the healthy leader demotes
  itself.
report: https://github.com/patroni/patroni/issues/2625
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true, etcd.members: 3, etcd.on: databases, version: 3.0.2}
steps:
  - label: {a: standby, b: other-standby}
  - kill: {node: a}
  - wait: 45s
  - kill: {node: b}
  - wait: 45s
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_least: 15}
