description: >-
  The primary is cut off, and its commits wait until the heal.
stacks: [postgres]
cluster: sync-q-3
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: {between: [200ms, 12s]}
  - heal: all
