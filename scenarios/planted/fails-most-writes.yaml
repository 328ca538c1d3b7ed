description: >-
  A standby is cut off for 2 s. From 1 s after the heal, nine writes in ten fail for 4 s.
stacks: [planted]
cluster: async-3
set: {defect: fails-most-writes, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
