description: >-
  The primary's node is dead until about when its lock expires.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: {between: [12s, 25s]}
  - heal: all
