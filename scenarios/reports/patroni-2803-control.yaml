description: >-
  Patroni in failsafe mode rides out two outages of etcd with a switchover between them. Since
  3.1.1 a promotion forgets the old leader.
report: https://github.com/patroni/patroni/pull/2803
stacks: [patroni]
cluster: async-3
set: {instances: 2, failsafe_mode: true}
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
    availability.any.longest_gap_s: {at_most: 12}
