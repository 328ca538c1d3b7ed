description: >-
  Every standby dies. In synchronous mode the primary stops waiting, and acknowledges commits that
  it alone has.
report: https://github.com/patroni/patroni/issues/397
stacks: [patroni]
cluster: sync-nq-3
set: {synchronous_mode_strict: false}
steps:
  - wait: 3s
  - kill: {node: standbys}
  - wait: horizon
  - heal: all
expect:
  figures:
    unreplicated_acks: {at_least: 100}
