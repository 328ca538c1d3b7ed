description: >-
  The primary is killed, and recovers from its WAL at the heal.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: {between: [100ms, 6s]}
  - heal: all
