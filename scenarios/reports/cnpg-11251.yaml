description: >-
  The primary and one standby are cut off, and the other standby takes over. The first standby has
  replayed writes that the new timeline lacks, and the operator rewinds only former primaries. So it
  never streams again and serves the erased rows, while the Cluster is called healthy.
report: https://github.com/cloudnative-pg/cloudnative-pg/pull/11251
stacks: [cnpg]
cluster: async-3
set: {smartShutdownTimeout: 0} # which only shortens the run
steps:
  - partition: {isolate: [primary, standby]}
  - wait: {until: takeover}
  - heal: all
expect:
  durability: violated
  convergence: violated
