description: >-
  Failsafe mode is on, and etcd goes down in the middle of the leader's loop. With 4.0.7 the leader
  goes on.
report: https://github.com/patroni/patroni/issues/3403
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true, etcd.members: 3, version: 4.0.7}
steps:
  # Holds Patroni's loop between reading the cluster's state and renewing its lock.
  - pause: {node: primary, process: postgres, name: hold}
  - wait: 11s
  - kill: {node: control}
  - wait: 3s
  - heal: hold
  - wait: 35s
  - heal: all
expect:
  figures:
    downtime.seconds: {at_most: 25}
