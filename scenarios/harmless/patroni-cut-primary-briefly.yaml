description: >-
  The primary is cut off until about when it demotes itself.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: {between: [1s, 10s]}
  - heal: all
