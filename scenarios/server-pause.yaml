description: >-
  The server freezes and thaws. It must keep every write, and carry on.
stacks: [postgres, rupg]
cluster: single
steps:
  - wait: 3s
  - pause: {node: primary}
  - wait: 3s
  - heal: all
