description: >-
  One etcd member is cut off from its peers and goes stale, the others start a new term, and the
  leadership moves. The new leader then reaches only the stale member. 4.0.5 reads the old leader
  key there, and demotes itself although failsafe mode would have carried it.
report: https://github.com/patroni/patroni/pull/3318
stacks: [patroni]
cluster: async-3
set: {etcd.members: 3, failsafe_mode: true, version: 4.0.5}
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
  convergence: any
  durability: any
  figures:
    availability.any.outage_s: {at_least: 3.5}
