description: >-
  The primary's node loses the network. With synchronous replication the old primary can
  acknowledge nothing.
report: https://github.com/cloudnative-pg/cloudnative-pg/issues/7407
stacks: [cnpg]
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
