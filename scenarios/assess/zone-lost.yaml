description: >-
  The primary's zone is lost. Every node in it dies and falls silent, control store members too.
  If your files name no zones, the nodes are spread over three.
workload: {light: true}
steps:
  - wait: 2s
  - label: {lost: "zone:primary"}
  - kill: {node: lost}
  - partition: {isolate: [lost]}
  - wait: horizon
  - heal: all
