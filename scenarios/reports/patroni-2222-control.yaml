description: >-
  The last standby is tagged nofailover, and the leader dies. Without synchronous mode the other
  standby is elected when it returns, although it lacks writes.
report: https://github.com/patroni/patroni/issues/2222
stacks: [patroni]
cluster: async-3
steps:
  - configure: {node: n3, set: {tags.nofailover: true}}
  - kill: {node: n2}
  - wait: 25s
  - kill: {node: n1}
  - start: {node: n2}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  durability: any
  convergence: any
  failover: yes
