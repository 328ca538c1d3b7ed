description: >-
  A standby is cut off, and catches up afterwards.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: {between: [200ms, 8s]}
  - heal: all
