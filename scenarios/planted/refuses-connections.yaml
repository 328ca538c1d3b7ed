description: >-
  A standby is cut off for 2 s. From 1 s after the heal, new connections are refused for 4 s,
  while open ones go on.
stacks: [planted]
cluster: async-3
set: {defect: refuses-connections, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
