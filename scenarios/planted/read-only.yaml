description: >-
  A standby is cut off for 2 s. From 1 s after the heal, the primary is read-only for 4 s.
stacks: [planted]
cluster: async-3
set: {defect: read-only, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
