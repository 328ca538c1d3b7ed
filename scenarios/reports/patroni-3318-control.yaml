description: >-
  The leader reaches only a stale etcd member. 4.0.6 sees its old term and ignores it.
report: https://github.com/patroni/patroni/pull/3318
stacks: [patroni]
cluster: async-3
set: {etcd.members: 3, failsafe_mode: true, version: 4.0.6}
steps:
  - partition: {isolate: [control3], ports: [2380], name: stale}
  - partition: {between: [control3, databases], reject: true, name: hidden}
  - kill: {node: control2, process: store, name: term}
  - wait: 3s
  - heal: term
  - wait: 12s
  - switchover: {to: n2}
  - wait: {until: takeover, at_most: 30s, optional: false}
  - wait: 12s
  - heal: hidden
  - partition: {between: [databases, [control1, control2]], ports: [2379], reject: true}
  - wait: 18s
  - heal: all
expect:
  figures:
    availability.any.outage_s: {at_most: 3.4}
