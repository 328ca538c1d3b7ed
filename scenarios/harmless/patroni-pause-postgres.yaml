description: >-
  The primary's PostgreSQL is frozen, perhaps until the lock expires.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - pause: {node: primary, process: postgres}
  - wait: {between: [1s, 25s]}
  - heal: all
