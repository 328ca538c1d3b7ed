description: >-
  The primary's machine freezes, and its successor dies just after its first write. The first thaws,
  finds the lock free and takes it, on its old timeline. The successor's writes are erased, although
  replication is synchronous and strict.
stacks: [patroni]
cluster: sync-q-3
steps:
  # Between two of Patroni's loops: frozen in one, it would time out and step down.
  - when: {node: primary, log: no action}
  - wait: 1s
  - pause: {node: primary}
  # This keeps open the second in which the successor has not yet written the history key.
  - when: {role: primary, at_most: 60s}
  - pause: {node: that-node, process: agent}
  - wait: 3s
  - kill: {node: that-node}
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
