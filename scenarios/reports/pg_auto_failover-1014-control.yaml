description: >-
  One of two standbys is down when a switchover is asked for. The standbys are asynchronous, so
  the election does not wait for it. Putting it into maintenance first, with `cordon`, helps too.
report: https://github.com/hapostgres/pg_auto_failover/issues/1014
stacks: [pg_auto_failover]
cluster: async-3
steps:
  - stop: {node: n2}
  - wait: 5s
  - switchover: {to: n3, may_fail: true}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  failover: yes
