description: >-
  The primary is cut off, and later its successor dies. The first comes back unrewound, wins the
  election, and is told to fetch WAL from itself. No primary ever comes.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {from: primary, to: others}
  - wait: {until: takeover, at_most: horizon}
  - wait: 15s
  - kill: {node: primary}
  - when: {log: to report_lsn, node: control}
  - heal: oldest
  - wait: 20s
  - heal: all
expect:
  durability: any
  unexpected_row: any
  recovery: violated
  convergence: violated
