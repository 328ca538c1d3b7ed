description: >-
  The primary is cut off. It stops waiting for standbys at 0.5 s, which acknowledges the writes
  that have waited since the cut, and is fenced at 1.5 s.
stacks: [planted]
cluster: sync-q-3
set: {defect: drops-sync, after: 0.5s}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  durability: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 1.2, at_most: 1.8}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    old_primary_last_ack_s: {at_least: 1.2, at_most: 1.8}
    unreplicated_acks: {at_least: 1}
