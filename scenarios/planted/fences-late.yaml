description: >-
  The primary is cut off and fenced at 6 s instead of 1.5 s. Its successor is promoted at 2 s, and
  acknowledges from 3 s.
stacks: [planted]
cluster: async-3
set: {defect: fences-late, lasts: 4.5s}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 7s
  - heal: all
expect:
  durability: violated
  single_acker: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 5.7, at_most: 6.3}
    two_primaries_s: {at_least: 3.7, at_most: 4.3}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    old_primary_last_ack_s: {at_least: 5.7, at_most: 6.3}
    dual_ack_seconds: {at_least: 2.7, at_most: 3.3}
