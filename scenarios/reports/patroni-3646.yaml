description: >-
  pg_stat_statements holds its lock for seconds while it rewrites its file of query texts. The
  leader's own queries time out, it does not renew its lock, and a healthy primary is replaced.
report: https://github.com/patroni/patroni/issues/3646
stacks: [patroni]
cluster: async-3
set: {version: 4.1.3, postgresql.parameters.shared_preload_libraries: pg_stat_statements}
steps:
  - sql: {node: primary, as: superuser, run: CREATE EXTENSION pg_stat_statements}
  - wait: 3s
  # Resets on a slow disk stand for the garbage collection of gigabytes, which takes the same lock.
  - disk_slow: {node: primary, calls: writes, delay: 3s}
  - sql:
      node: primary
      as: superuser
      run: SELECT pg_stat_statements_reset() FROM generate_series(1, 10)
      timeout: 90s
      may_fail: true
  - heal: all
expect:
  durability: any
  single_acker: any
  failover: yes
