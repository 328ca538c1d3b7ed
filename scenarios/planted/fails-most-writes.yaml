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
expect:
  failover: no
  ended_by: itself
  figures:
    downtime.seconds: {at_least: 3.7, at_most: 4.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
