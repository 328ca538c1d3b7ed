description: >-
  The primary's pod alone is cut off. Its node stays ready, and that node's clients still reach it.
stacks: [cnpg, pgo]
cluster: async-3
steps:
  - wait: 3s
  - partition: {pod: primary}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: any
  cnpg: {single_acker: violated}
