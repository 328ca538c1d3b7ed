description: >-
  A standby is cut off for 2 s. After the heal, the standbys go on receiving WAL, but replay none.
stacks: [planted]
cluster: async-3
set: {defect: pauses-replay}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  convergence: violated
