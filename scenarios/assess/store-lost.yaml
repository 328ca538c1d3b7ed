description: >-
  The control store is lost. Every member is down until the stack's timers have run out.
workload: {light: true}
steps:
  - wait: 2s
  - kill: {node: control, process: store}
  - wait: horizon
  - heal: all
