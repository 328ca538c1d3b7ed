description: >-
  Patroni 3.0.2 in failsafe mode rides out an outage of etcd. After a switchover, the next outage
  makes the new primary demote itself.
report: https://github.com/patroni/patroni/pull/2803
stacks: [patroni]
cluster: async-3
set: {instances: 2, failsafe_mode: true, version: 3.0.2}
steps:
  - wait: 3s
  - partition: {isolate: [control]}
  - wait: 45s
  - heal: all
  - wait: 35s
  - switchover: {to: standby}
  - wait: {until: converged, at_most: 60s}
  - partition: {isolate: [control]}
  - wait: 45s
  - heal: all
  - wait: horizon
expect:
  figures:
    availability.any.longest_gap_s: {at_least: 15}
