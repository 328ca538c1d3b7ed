description: >-
  The primary is cut off, and nothing replaces it. The cut may outlast each of the clients' time-
  outs.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: {between: [200ms, 12s]}
  - heal: all
