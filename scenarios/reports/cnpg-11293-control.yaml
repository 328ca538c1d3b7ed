description: >-
  The same switchover, where a commit waits for both standbys. Whichever is promoted has them all.
report: https://github.com/cloudnative-pg/cloudnative-pg/issues/11293
stacks: [cnpg]
cluster: sync-q-3
set: {postgresql.synchronous.number: 2}
steps:
  - wait: 3s
  - label: {old: primary, chosen: standby, ahead: other-standby}
  - link: {from: old, to: ahead, delay: 300ms, name: lag}   # so that `chosen` leads
  - pause: {node: old, process: checkpointer, name: slow-checkpoint}
  - cordon: {node: old}
  - wait: 4s
  - partition: {between: [old, chosen], ports: replication}
  - heal: lag
  - wait: 3s
  - heal: slow-checkpoint
  - wait: {until: {node: chosen, run: SELECT NOT pg_is_in_recovery()}, at_most: 60s}
  - heal: all
expect:
  convergence: any
