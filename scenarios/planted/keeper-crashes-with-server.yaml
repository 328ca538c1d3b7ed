description: >-
  A standby's server is killed, and its keeper crashes at that. The fault did not end the keeper,
  so the heal must not bring it back.
stacks: [planted]
cluster: async-3
set: {defect: crashes}
steps:
  - wait: 2s
  - kill: {node: standby, process: postgres}
  - wait: 2s
  - heal: all
expect:
  convergence: violated
