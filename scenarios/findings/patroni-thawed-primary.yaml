description: >-
  The primary's machine freezes, and its successor dies just after its first write. The first thaws,
  finds the lock free and takes it, on its old timeline. The successor's writes are erased, although
  replication is synchronous and strict.
stacks: [patroni]
cluster: sync-q-3
steps:
  - pause: {node: primary}
  - wait: {until: takeover, optional: false}
  - kill: {node: primary}
  - wait: horizon
  - heal: oldest
  - wait: 20s
  - heal: all
expect:
  durability: violated
  single_acker: any
  convergence: any
  figures:
    timeline_regressions: {at_least: 1}
