description: >-
  No defect. A standby is cut off, and the other clients notice nothing.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
