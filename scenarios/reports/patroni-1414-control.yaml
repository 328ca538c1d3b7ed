description: >-
  The primary is cut off in strict synchronous mode. No client cancels a commit, so none succeeds
  before a standby has it.
report: https://github.com/patroni/patroni/pull/1414
stacks: [patroni]
cluster: sync-nq-3
workload: {cancel: false}
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  figures:
    cancelled_sync.erased: {at_most: 0}
