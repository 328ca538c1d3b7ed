description: SERIALIZABLE transactions across a synchronous failover; cancelled commits are kept apart.
cluster: sync-q-3
workload: {name: list-append, isolation: serializable, cancel_after: 1s}
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: {until: takeover, at_most: horizon}
  - wait: 3s
  - heal: all
