description: >-
  The primary crashes. All of its programs die at once, and stay down until the stack's timers
  have run out.
workload: {light: true}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: horizon
  - heal: all
