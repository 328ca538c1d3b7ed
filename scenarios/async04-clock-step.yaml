description: The primary's clock steps back two minutes, and then it is cut off.
cluster: async-3
steps:
  - wait: 3s
  - clock: {node: primary, step: -120s}
  # Patroni plans its next loop by the wall clock, so after one more it sleeps through the cut.
  - wait: 12s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: any
  patroni: {single_acker: violated}
