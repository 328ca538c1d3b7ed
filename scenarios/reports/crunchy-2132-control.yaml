description: >-
  The primary dies, then its successor, and the first comes back. Without synchronous mode
  any node may take over, at the price of the successor's writes.
report: https://github.com/CrunchyData/postgres-operator/issues/2132
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: false}
steps:
  - label: {first: primary}
  - kill: {node: first}
  - wait: {until: takeover, optional: false}
  - kill: {node: primary}
  - start: {node: first}
  - wait: {until: takeover, at_most: 70s}
  - heal: all
expect:
  durability: any
  single_acker: any
  convergence: any
  figures:
    failovers: {at_least: 2}
    availability.any.longest_gap_s: {at_most: 60}
