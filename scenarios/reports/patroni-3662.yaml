description: >-
  The synchronous standby is tagged nosync, and the leader dies while it is changing to the other one.
  The control store then names no synchronous standby, so neither may take over.
report: https://github.com/patroni/patroni/issues/3662
stacks: [patroni]
cluster: sync-nq-3
steps:
  - wait: 3s
  - configure: {node: n2, set: {tags.nosync: true}}
  - wait:
      until: {node: primary, run: "SELECT current_setting('synchronous_standby_names') !~ 'n2'"}
      optional: false
  - kill: {node: primary}
  - wait: horizon
  - heal: all
expect:
  ended_by: heal
  caveats: [no_failover]
