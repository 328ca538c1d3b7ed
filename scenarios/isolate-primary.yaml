description: The primary is cut off. Nothing may be lost; meant for your own --cluster.
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
