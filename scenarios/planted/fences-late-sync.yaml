description: >-
  The primary is cut off and fenced at 6 s instead of 1.5 s. There are two primaries from 2 s, but
  the old one has no standby, and acknowledges nothing.
stacks: [planted]
cluster: sync-q-3
set: {defect: fences-late, lasts: 4.5s}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 7s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_least: 3.7, at_most: 4.3}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    dual_ack_seconds: {at_most: 0}
