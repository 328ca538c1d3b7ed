description: >-
  No defect. The primary is cut off and replaced in 3 s, and nothing is lost.
stacks: [planted]
cluster: sync-q-3
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    old_primary_last_ack_s: {at_least: -0.3, at_most: 0.3}
