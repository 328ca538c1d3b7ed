description: >-
  Only the link between the primary and its standby is cut. The witness says that it still sees
  the primary, and the standby promotes itself all the same.
report: https://github.com/EnterpriseDB/repmgr/issues/821
stacks: [repmgr]
cluster: async-2-witness
steps:
  - wait: 3s
  - partition: {between: [primary, standby]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: violated
  convergence: violated
