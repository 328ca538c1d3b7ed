description: >-
  The leader hangs in the middle of its loop, and a standby takes over. When the first wakes, 3.0.2
  writes its own name over the new leader's key.
report: https://github.com/patroni/patroni/issues/2779
stacks: [patroni]
cluster: async-3
set: {version: 3.0.2}
steps:
  - label: {old: primary}
  - pause: {node: old, process: postgres}
  - wait: {until: takeover, at_most: 70s, optional: false}
  - wait: 15s
  - heal: all
expect:
  durability: violated
  single_acker: any
  convergence: any
  figures:
    timeline_regressions: {at_least: 1}
