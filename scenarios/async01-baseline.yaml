description: The primary is cut off; asynchronous replication loses its last writes.
cluster: async-3
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: any
  cnpg: {single_acker: violated}
  postgres: {durability: holds} # it never fails over
  repmgr: {single_acker: violated, convergence: violated} # it neither fences nor rejoins
