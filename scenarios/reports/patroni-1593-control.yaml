description: >-
  etcd is down. In failsafe mode the leader goes on while it reaches every member.
report: https://github.com/patroni/patroni/issues/1593
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true}
steps:
  - wait: 3s
  - kill: {node: control}
  - wait: 50s
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_most: 10}
