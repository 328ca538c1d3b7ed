description: >-
  The primary is cut off and never fenced. It acknowledges through the 5 s of the cut and the 15 s
  of the wait for recovery.
stacks: [planted]
cluster: async-3
set: {defect: fences-late}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  durability: violated
  single_acker: violated
  convergence: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 19.7}
    two_primaries_s: {at_least: 17.7}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    dual_ack_seconds: {at_least: 16.7}
