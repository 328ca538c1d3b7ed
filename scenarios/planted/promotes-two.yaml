description: >-
  The primary is shut down, and both standbys are promoted at 2 s. No client is sent to the
  second, which stays a primary through the 15 s of the wait for recovery.
stacks: [planted]
cluster: async-3
set: {defect: promotes-two}
steps:
  - wait: 2s
  - stop: {node: primary}
  - wait: 5s
  - heal: all
expect:
  convergence: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_least: 17.7}
    dual_ack_seconds: {at_most: 0}
