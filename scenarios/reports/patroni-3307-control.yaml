description: >-
  In quorum mode, a planned switchover to a named, healthy standby. Release 4.0.6 carries it out.
report: https://github.com/patroni/patroni/issues/3307
stacks: [patroni]
cluster: sync-q-3
set: {version: 4.0.6}
steps:
  - wait: 2s
  - switchover: {to: standby, may_fail: true}
  - wait: {until: takeover, at_most: 25s}
expect:
  failover: yes
  figures:
    findings.refused_operation: {at_most: 0}
