description: >-
  A standby is frozen, and catches up afterwards.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - pause: {node: standby}
  - wait: {between: [200ms, 8s]}
  - heal: all
