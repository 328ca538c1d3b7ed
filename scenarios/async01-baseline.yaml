description: The primary is cut off; asynchronous replication loses its last writes.
cluster: async-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: any
  cnpg: {single_acker: violated}
