description: >-
  The primary is cut off until some point before, in or after the failover.
stacks: [pg_auto_failover]
cluster: sync-q-3
set:
  monitor.health_check_period: 1000
  monitor.health_check_timeout: 1000
  monitor.health_check_retry_delay: 500
  monitor.node_considered_unhealthy_timeout: 5000
  monitor.primary_demote_timeout: 8000
  timeout.network_partition_timeout: 5
  parameters.wal_sender_timeout: 5s
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: {between: [3s, 18s]}
  - heal: all
