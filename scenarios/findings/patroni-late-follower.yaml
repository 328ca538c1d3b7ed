description: >-
  Patroni hangs on the leader, under strict quorum replication. One standby gives its vote, but
  hears of the new leader late, and goes on confirming the old primary's commits.
stacks: [patroni]
cluster: sync-q-3
steps:
  - wait: 3s
  - label: {old: primary, late: other-standby}
  - link: {from: old, to: late, delay: 300ms} # so that the other leads
  - pause: {node: old, process: agent}
  - wait: 15s
  - partition: {between: [late, control], ports: store}
  - wait: 20s
  - heal: all
expect:
  durability: violated
