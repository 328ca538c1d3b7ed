description: >-
  Patroni hangs on the leader. With strict quorum replication, the old primary has no standby left
  to confirm a commit.
report: https://github.com/patroni/patroni/issues/2188
stacks: [patroni]
cluster: sync-q-3
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 60s}
  - wait: 10s
  - heal: all
