description: >-
  A standby is cut off for 2 s. From 2 s after the heal, when all looks well, the healthy primary
  is a standby for 3 s.
stacks: [planted]
cluster: async-3
set: {defect: demotes, after: 2s, lasts: 3s}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  failover: no
  ended_by: itself
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
