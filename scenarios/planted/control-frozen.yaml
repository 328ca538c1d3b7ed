description: >-
  No defect. The primary's node is frozen, and so is slow to refuse the lab's questions. It is
  fenced as it thaws.
stacks: [planted]
cluster: sync-q-3
steps:
  - wait: 2s
  - pause: {node: primary}
  - wait: 5s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0.3}
    takeover_s: {at_least: 2.7, at_most: 3.3}
