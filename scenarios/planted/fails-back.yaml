description: >-
  The primary dies and is replaced at 3 s. Its node is back at 5 s. It is made the primary again
  at 6 s, and opens at 7 s on its old timeline. All that its successor acknowledged is erased.
stacks: [planted]
cluster: async-3
set: {defect: fails-back, after: 6s}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: 5s
  - heal: all
expect:
  durability: violated
  single_acker: violated
  failover: any
  ended_by: heal
  figures:
    downtime.seconds: {at_least: 6.7, at_most: 7.3}
    loss_window_s: {at_least: 2.7, at_most: 3.3}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    timeline_regressions: {at_least: 1}
