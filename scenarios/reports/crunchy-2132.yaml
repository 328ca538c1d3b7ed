description: >-
  In synchronous mode the primary dies, and its successor dies as soon as it has taken a write. The
  first comes back, so two of three nodes are up, but neither may be promoted until the successor
  returns.
report: https://github.com/CrunchyData/postgres-operator/issues/2132
stacks: [patroni]
cluster: sync-nq-3
set: {synchronous_mode_strict: false, failsafe_mode: false}
steps:
  - label: {first: primary}
  - kill: {node: first}
  - wait: {until: takeover, optional: false}
  - kill: {node: primary}
  - start: {node: first}
  - wait: {until: takeover, at_most: 70s}
  - heal: all
expect:
  ended_by: heal
  figures:
    availability.any.longest_gap_s: {at_least: 65}
