description: >-
  One of two standbys is down when a switchover is asked for. It is put into maintenance first, so
  the election does not wait for it.
report: https://github.com/hapostgres/pg_auto_failover/issues/1014
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - cordon: {node: n2}
  - stop: {node: n2}
  - wait: 5s
  - switchover: {to: n3, may_fail: true}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  failover: yes
