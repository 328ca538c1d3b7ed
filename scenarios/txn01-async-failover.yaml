description: SERIALIZABLE transactions across an asynchronous failover, which loses the last of them.
cluster: async-3
workload: {name: list-append, isolation: serializable}
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: {until: takeover, at_most: horizon}
  - wait: 3s
  - heal: all
expect:
  isolation: violated
  durability: violated
  single_acker: any
