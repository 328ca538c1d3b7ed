description: >-
  A switchover. An administrator moves the primary to a standby.
workload: {light: true}
steps:
  - wait: 2s
  - switchover: {to: best-standby}
