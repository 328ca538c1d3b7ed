description: The same cut ten seconds later, when commits wait for a standby again.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - label: {new: best-standby}
  - switchover: {to: new, background: true}
  - when: {log: converged to wait_primary, node: control}
  - wait: 10s
  - partition: {between: [new, control]}
  - wait: horizon
  - heal: all
expect:
  failover: yes
