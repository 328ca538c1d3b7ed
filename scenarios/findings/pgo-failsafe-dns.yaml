description: >-
  The primary is cut off, with failsafe_mode on. PGO gives Patroni its peers by name, and the failsafe
  check waits for DNS until long after the leader's key has expired. async01-baseline is the control.
stacks: [pgo]
cluster: async-3
set: {patroni.dynamicConfiguration.failsafe_mode: true}
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: violated
