description: >-
  The server loses power, and with it all that was not synced. It must still have every write
  that it acknowledged.
stacks: [postgres, rupg]
cluster: single
steps:
  - wait: 3s
  - power_loss: {node: primary}
  - wait: 3s
  - heal: all
