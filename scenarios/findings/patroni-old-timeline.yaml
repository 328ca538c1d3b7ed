description: >-
  The primary dies, then its successor, and the first comes back. Its crash recovery moves it to the
  next WAL segment, so it wins the election on its old timeline. The successor's writes are erased,
  although replication is synchronous and strict. The successor must die while it still lists the
  first as a voter, which it may do for only a second.
stacks: [patroni]
cluster: sync-q-3
set: {failsafe_mode: false}
steps:
  - label: {first: primary}
  - kill: {node: first}
  - wait: {until: takeover, optional: false}
  - kill: {node: primary}
  - start: {node: first}
  - wait: {until: takeover, at_most: 70s}
  - heal: all
expect:
  durability: violated
  single_acker: any
  convergence: any
