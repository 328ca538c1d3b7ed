description: >-
  A synchronous standby dies when PostgreSQL has begun to wait for it and Patroni has not yet
  recorded that. 4.0.6 compares the setting with what it should be.
report: https://github.com/patroni/patroni/issues/3468
stacks: [patroni]
cluster: sync-nq-3
set:
  synchronous_node_count: 2
  synchronous_mode_strict: false
  failsafe_mode: false
  version: 4.0.6
steps:
  - kill: {node: n3}
  - wait: {until: {node: n1, run: "SELECT current_setting('synchronous_standby_names') !~ 'n3'"}, optional: false}
  - start: {node: n3}
  - when: {node: n1, run: "SELECT current_setting('synchronous_standby_names') ~ 'n3'"}
  - kill: {node: n3}
  - wait: horizon
  - heal: all
expect:
  figures:
    availability.any.longest_gap_s: {at_most: 25}
