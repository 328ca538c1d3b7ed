description: >-
  A standby is cut off for 2 s. After the heal, the primary is read-only for 0.5 s, which is too
  short to be an outage.
stacks: [planted]
cluster: async-3
set: {defect: read-only, lasts: 0.5s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
