description: >-
  PostgreSQL hangs on the primary, and its keeper does not. The monitor marks the node as unhealthy,
  but does not fail over while the keeper reports.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - pause: {node: primary, process: postgres}
  - wait: horizon
  - heal: all
expect:
  failover: no
  figures:
    findings.no_failover: {at_least: 1}
