description: >-
  The same cut with failoverQuorum. The standby that is left may lack commits, so it is not promoted, and
  nobody is stranded. Writes are down until the heal.
report: https://github.com/cloudnative-pg/cloudnative-pg/pull/11251
stacks: [cnpg]
cluster: sync-q-3
set: {smartShutdownTimeout: 0}
steps:
  - partition: {isolate: [primary, standby]}
  - wait: {until: takeover}
  - heal: all
