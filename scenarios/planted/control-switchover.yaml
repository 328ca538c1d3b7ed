description: >-
  No defect. A switchover takes as long as a failover.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - switchover: {to: other-standby}
  - wait: 2s
expect:
  figures:
    needless_failovers: {at_most: 0}
