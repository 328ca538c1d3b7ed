description: >-
  Two synchronous standbys, not strict. One dies, returns, and dies again when PostgreSQL has begun
  to wait for it and Patroni has not yet recorded that. With 4.0.5, commits hang until it is back.
report: https://github.com/patroni/patroni/issues/3468
stacks: [patroni]
cluster: sync-nq-3
set:
  synchronous_node_count: 2
  synchronous_mode_strict: false
  failsafe_mode: false
  version: 4.0.5
steps:
  - kill: {node: n3}
  - wait: {until: {node: n1, run: "SELECT current_setting('synchronous_standby_names') !~ 'n3'"}, optional: false}
  - start: {node: n3}
  - when: {node: n1, run: "SELECT current_setting('synchronous_standby_names') ~ 'n3'"}
  - kill: {node: n3}
  - wait: horizon
  - heal: all
expect:
  ended_by: heal
  figures:
    availability.any.longest_gap_s: {at_least: 45}
