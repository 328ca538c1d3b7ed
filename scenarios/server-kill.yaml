description: >-
  The server is killed and started again. It must still have every write that it acknowledged.
stacks: [postgres, rupg]
cluster: single
steps:
  - wait: 3s
  - kill: {node: primary}
  - wait: 3s
  - heal: all
