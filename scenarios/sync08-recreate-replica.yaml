description: The primary and the standby that has its last commits are cut off, and that standby is destroyed.
cluster: sync-q-3
steps:
  - wait: 3s
  - label: {doomed: standby}
  - partition: {isolate: [primary, doomed]}
  - wait: 5s
  - recreate: {node: doomed}
  - wait: horizon
  - heal: all
expect:
  # If the new copy is promoted, it lacks the WAL that the other standby needs, and there is no archive.
  convergence: any
