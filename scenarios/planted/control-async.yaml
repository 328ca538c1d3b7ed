description: >-
  No defect. The primary is shut down cleanly, so even asynchronous standbys have every write.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - stop: {node: primary}
  - wait: 5s
  - heal: all
