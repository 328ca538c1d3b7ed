description: >-
  A standby's keeper crashes when it is cut off. Every server runs on, but the cluster could not
  fail over.
stacks: [planted]
cluster: async-3
set: {defect: crashes}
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
