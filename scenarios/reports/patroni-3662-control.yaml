description: >-
  A standby is tagged nosync, and the leader dies just after it has dropped that one. With a quorum the
  other standby is in the control store throughout, and takes over.
report: https://github.com/patroni/patroni/issues/3662
stacks: [patroni]
cluster: sync-q-3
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
  failover: yes
