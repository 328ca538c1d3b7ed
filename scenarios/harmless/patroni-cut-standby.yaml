description: >-
  A standby is cut off, perhaps until its membership expires.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: {between: [1s, 24s]}
  - heal: all
