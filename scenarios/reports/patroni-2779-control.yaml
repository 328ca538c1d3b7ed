description: >-
  The leader hangs in the middle of its loop, and a standby takes over. When the first wakes, 4.1.6
  finds that the key is another's, and steps down.
report: https://github.com/patroni/patroni/issues/2779
stacks: [patroni]
cluster: async-3
steps:
  - label: {old: primary}
  - pause: {node: old, process: postgres}
  - wait: {until: takeover, at_most: 70s, optional: false}
  - wait: 15s
  - heal: all
expect:
  durability: any
  single_acker: any
  figures:
    timeline_regressions: {at_most: 0}
