description: >-
  A standby's server is killed, and its keeper crashes at that. The fault did not end the keeper,
  so the heal must not bring it back.
stacks: [planted]
cluster: async-3
set: {defect: crashes}
steps:
  - wait: 2s
  - kill: {node: standby, process: postgres}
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
