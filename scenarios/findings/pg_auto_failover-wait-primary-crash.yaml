description: >-
  A new primary dies in its first second, in the state wait_primary. If the monitor fails over from
  it just as it comes back, its keeper knows no way to step down, and it takes writes for 30 s.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - partition: {isolate: primary, ports: store}
  - wait: {until: takeover, at_most: horizon}
  - power_loss: {node: primary}
  - partition: {isolate: primary}
  - wait: horizon
  - heal: all
expect: # each is a race
  durability: any
  unexpected_row: any
  recovery: any
  convergence: any
