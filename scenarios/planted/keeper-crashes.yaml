description: >-
  A standby's keeper crashes when it is cut off. Every server runs on, but the cluster could not
  fail over.
stacks: [planted]
cluster: async-3
set: {defect: crashes}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  convergence: violated
