description: >-
  A new primary loses the monitor in its first second, in the state wait_primary. Its commits wait
  for nobody and it never steps down, and the monitor promotes another.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - label: {new: best-standby}
  - switchover: {to: new, background: true}
  - when: {log: converged to wait_primary, node: control}
  - partition: {between: [new, control]}
  - wait: horizon
  - heal: all
expect:
  durability: violated
  single_acker: violated
  convergence: any # the other standby may have streamed past the fork
