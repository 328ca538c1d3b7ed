description: >-
  The primary is cut off. Another must take over, and nothing may be lost; meant for your own
  --cluster.
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
expect:
  failover: yes
  postgres: {failover: any} # nothing manages it
