description: >-
  The isolation check finds the primary cut off, and only asks for a smart shutdown. Open sessions
  commit for three more minutes.
report: https://github.com/cloudnative-pg/cloudnative-pg/issues/11280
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
  figures:
    old_primary_last_ack_s: {at_least: 180}
