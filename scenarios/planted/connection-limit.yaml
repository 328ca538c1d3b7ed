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
  failover: no
  ended_by: never
  figures:
    downtime.seconds: {at_least: 13.7}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
