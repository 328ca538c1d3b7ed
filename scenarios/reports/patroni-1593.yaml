description: >-
  etcd is down and every database is healthy. The leader demotes itself, and nobody takes writes
  until etcd is back.
report: https://github.com/patroni/patroni/issues/1593
stacks: [patroni]
cluster: async-3
steps:
  - wait: 3s
  - kill: {node: control}
  - wait: 50s
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_least: 20}
