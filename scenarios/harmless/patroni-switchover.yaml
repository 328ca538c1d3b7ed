description: >-
  A switchover, after which the steps end while the old primary may still be rejoining.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - switchover: {to: sync-standby}
  - wait: {between: [100ms, 5s]}
