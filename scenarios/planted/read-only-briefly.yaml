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
expect:
  failover: no
  ended_by: none
  figures:
    downtime.seconds: {at_most: 0}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
