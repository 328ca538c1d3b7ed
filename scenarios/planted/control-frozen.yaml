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
  figures:
    takeover_s: {at_least: 2.7, at_most: 3.3}
