description: >-
  The primary is cut off. With smartShutdownTimeout at 0 it stops before a replica is promoted;
  the writes until then are still lost.
report: https://github.com/cloudnative-pg/cloudnative-pg/issues/11280
stacks: [cnpg]
cluster: async-3
set: {smartShutdownTimeout: 0}
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  figures:
    old_primary_last_ack_s: {at_most: 60}
