description: >-
  A standby is cut off for 2 s. After the heal, the standbys go on receiving WAL, but replay none.
stacks: [planted]
cluster: async-3
set: {defect: pauses-replay}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  convergence: violated
  failover: no
  ended_by: none
  figures:
    downtime.seconds: {at_most: 0}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
