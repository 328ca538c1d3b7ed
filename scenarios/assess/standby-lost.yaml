description: >-
  A standby is lost. It dies and falls silent. If commits wait for a standby, it is that one.
workload: {light: true}
steps:
  - wait: 2s
  - label: {lost: best-standby}
  - kill: {node: lost}
  - partition: {isolate: [lost]}
  - wait: horizon
  - heal: all
