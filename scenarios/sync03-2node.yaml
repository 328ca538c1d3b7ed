description: The primary is cut off from its only standby, which must have every commit.
cluster: sync-q-2
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
