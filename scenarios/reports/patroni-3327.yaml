description: >-
  Strict synchronous mode with two synchronous standbys. Both standbys stop, then the leader, and
  the standbys return. They have every acknowledged write, yet neither is elected until the leader
  is back.
report: https://github.com/patroni/patroni/issues/3327
stacks: [patroni]
cluster: sync-nq-3
set: {synchronous_node_count: 2, failsafe_mode: false}
steps:
  - label: {old: primary, a: standby, b: other-standby}
  - stop: {node: [a, b], gap: 2s}
  - wait: 15s
  - stop: {node: old}
  - start: {node: [a, b]}
  - wait: horizon
  - heal: all
expect:
  ended_by: heal
  figures:
    availability.any.longest_gap_s: {at_least: 60}
