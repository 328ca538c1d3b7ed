description: >-
  The primary is frozen. That may outlast each of the clients' time-outs.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - pause: {node: primary}
  - wait: {between: [200ms, 12s]}
  - heal: all
