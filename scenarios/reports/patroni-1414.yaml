description: >-
  A client cancels a commit that waits for a standby, on a primary that is cut off. The commit
  succeeds, others read the row, and the failover erases it, in spite of strict synchronous mode.
report: https://github.com/patroni/patroni/pull/1414
stacks: [patroni]
cluster: sync-nq-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  figures:
    cancelled_sync.erased: {at_least: 1}
