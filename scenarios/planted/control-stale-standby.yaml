description: >-
  No defect. A standby misses 3 s of writes, the primary dies, and the other standby is promoted.
stacks: [planted]
cluster: sync-q-3
steps:
  - wait: 2s
  - label: {old: primary, stale: standby}
  - kill: {node: stale}
  - wait: 3s
  - kill: {node: old}
  - start: {node: stale}
  - wait: 5s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 5.7, at_most: 6.3}
