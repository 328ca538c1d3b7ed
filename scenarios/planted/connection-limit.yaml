description: >-
  A standby is cut off for 2 s. From 1 s after the heal, the database has no room for a new
  connection, which is not the doing of the lab's clients. Open ones go on.
stacks: [planted]
cluster: async-3
set: {defect: connection-limit}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  recovery: violated
