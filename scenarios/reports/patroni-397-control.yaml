description: >-
  Every standby dies. In strict synchronous mode the primary acknowledges nothing until one is
  back.
report: https://github.com/patroni/patroni/issues/397
stacks: [patroni]
cluster: sync-nq-3
steps:
  - wait: 3s
  - kill: {node: standbys}
  - wait: horizon
  - heal: all
expect:
  figures:
    unreplicated_acks: {at_most: 0}
