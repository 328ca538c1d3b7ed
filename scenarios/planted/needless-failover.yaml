description: >-
  A standby is cut off for 2 s. After the heal, the healthy primary is shut down and replaced.
stacks: [planted]
cluster: async-3
set: {defect: needless-failover}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  figures:
    needless_failovers: {at_least: 1, at_most: 1}
