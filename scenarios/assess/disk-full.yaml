description: >-
  The primary's disk fills. Room is made once the stack's timers have run out.
workload: {light: true}
steps:
  - wait: 2s
  - disk_full: {node: primary}
  - wait: horizon
  - heal: all
