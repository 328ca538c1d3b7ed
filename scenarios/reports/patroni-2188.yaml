description: >-
  Patroni hangs on the leader, with no watchdog. Its PostgreSQL goes on taking writes after
  another node is promoted.
report: https://github.com/patroni/patroni/issues/2188
stacks: [patroni]
cluster: async-3
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 60s}
  - wait: 10s
  - heal: all
expect:
  durability: violated
  single_acker: violated
