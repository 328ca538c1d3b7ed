description: >-
  The primary is cut off. It stops waiting for standbys at 0.5 s, and is fenced at 1.5 s.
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
  figures:
    takeover_s: {at_least: 2.7, at_most: 3.3}
    old_primary_last_ack_s: {at_least: 1.2, at_most: 1.8}
    unreplicated_acks: {at_least: 1}
