description: >-
  Two switchovers, some moments apart.
stacks: [postgres]
cluster: async-3
steps:
  - wait: 2s
  - switchover: {to: standby}
  - wait: {between: [2s, 5s]}
  - switchover: {to: other-standby}
  - wait: {between: [100ms, 2s]}
