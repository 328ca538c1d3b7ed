description: >-
  Failsafe mode is on, and etcd goes down in the middle of the leader's loop. Every Patroni is
  alive, so the leader should go on. 4.0.6 takes the error for a lost lock, and demotes
  itself.
report: https://github.com/patroni/patroni/issues/3403
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true, etcd.members: 3, version: 4.0.6}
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
    downtime.seconds: {at_least: 40}
