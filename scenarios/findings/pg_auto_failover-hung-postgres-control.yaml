description: The keeper hangs too, and so the monitor fails over.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - pause: {node: primary}
  - wait: horizon
  - heal: all
expect:
  failover: yes
