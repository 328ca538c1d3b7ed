description: >-
  The primary is cut off. It reaches no other node, but the clients on its own node still reach
  it.
workload: {light: true}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
