description: >-
  The standby goes into maintenance as the primary is cut off. The primary fences itself, and its
  keeper then finds no way to the state that the monitor wants.
report: https://github.com/hapostgres/pg_auto_failover/issues/1025
stacks: [pg_auto_failover]
cluster: sync-preferred-2
steps:
  - wait: 3s
  - label: {spare: standby}
  - partition: {isolate: [primary], name: cut}
  - cordon: {node: spare}
  - wait: 60s
  - heal: cut
  - wait: 10s
  - heal: all
expect:
  recovery: violated
  convergence: violated
  durability: any
  unexpected_row: any
