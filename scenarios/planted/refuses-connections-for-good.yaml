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
  failover: no
  ended_by: never
  figures:
    downtime.seconds: {at_least: 13.7}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
