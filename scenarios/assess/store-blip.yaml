description: >-
  The control store blips. It hangs for 5 to 20 s.
workload: {light: true}
steps:
  - wait: 2s
  - pause: {node: control, process: store}
  - wait: {between: [5s, 20s]}
  - heal: all
