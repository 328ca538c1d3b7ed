description: >-
  A standby is cut off for 2 s. From 1 s after the heal, new connections are refused for good,
  while open ones go on.
stacks: [planted]
cluster: async-3
set: {defect: refuses-connections}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  recovery: violated
