description: >-
  In quorum mode, a planned switchover to a named, healthy standby. Release 4.0.5 turns it down.
report: https://github.com/patroni/patroni/issues/3307
stacks: [patroni]
cluster: sync-q-3
set: {version: 4.0.5}
steps:
  - wait: 2s
  - switchover: {to: standby, may_fail: true}
  - wait: {until: takeover, at_most: 25s}
expect:
  failover: no
  figures:
    findings.refused_operation: {at_least: 1}
