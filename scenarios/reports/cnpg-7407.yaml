description: >-
  The primary's node loses the network. A replica is promoted while clients on that node still
  write to the old primary, through a stale Service.
report: https://github.com/cloudnative-pg/cloudnative-pg/issues/7407
stacks: [cnpg]
cluster: async-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: violated
