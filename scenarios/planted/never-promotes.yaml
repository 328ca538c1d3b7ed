description: >-
  The primary is dead for 5 s, and nobody takes over. It opens again 1 s after its start.
stacks: [planted]
cluster: async-3
set: {defect: never-promotes}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: 5s
  - heal: all
