description: >-
  Two standby hosts go down in turn. etcd has hosts of its own, so the leader goes on.
report: https://github.com/patroni/patroni/issues/2625
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true, etcd.members: 3, etcd.on: apart, version: 3.0.2}
steps:
  - label: {a: standby, b: other-standby}
  - kill: {node: a}
  - wait: 45s
  - kill: {node: b}
  - wait: 45s
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_most: 5}
