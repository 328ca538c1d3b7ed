description: The server is killed, and comes back.
steps:
  - kill: {node: primary, process: postgres}
  - wait: 2s
  - heal: all
