description: >-
  A standby is cut off for 2 s. From 1 s after the heal, writes wait for a lock for 4 s, with no
  error.
stacks: [planted]
cluster: async-3
set: {defect: blocks-writes, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
