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
  figures:
    takeover_s: {at_least: 5.7, at_most: 6.3}
