description: >-
  The primary's HA agent freezes. PostgreSQL serves on.
workload: {light: true}
steps:
  - wait: 2s
  - pause: {node: primary, process: agent}
  - wait: horizon
  - heal: all
