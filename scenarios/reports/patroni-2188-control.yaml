description: >-
  Patroni hangs on the leader. With strict quorum replication, only the primary that
  a standby follows can acknowledge a commit.
report: https://github.com/patroni/patroni/issues/2188
stacks: [patroni]
cluster: sync-q-3
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 60s}
  - wait: 10s
  - heal: all
expect:
  durability: any # now and then, as in findings/patroni-late-follower
