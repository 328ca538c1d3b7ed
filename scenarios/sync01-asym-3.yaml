description: The primary and one standby are cut off from the other standby and the control store.
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {isolate: [primary, standby]}
  - wait: horizon
  - heal: all
