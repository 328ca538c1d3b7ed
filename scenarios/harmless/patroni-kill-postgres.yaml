description: >-
  The primary's PostgreSQL is killed, and the fault ends about when Patroni starts it again.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - kill: {node: primary, process: postgres}
  - wait: {between: [100ms, 5s]}
  - heal: all
