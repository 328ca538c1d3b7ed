description: >-
  Every standby is lost. The primary and the control store go on.
workload: {light: true}
steps:
  - wait: 2s
  - kill: {node: standbys, process: [agent, postgres]}
  - wait: horizon
  - heal: all
