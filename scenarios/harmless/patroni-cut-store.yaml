description: >-
  etcd is cut off, and the primary goes on in failsafe mode.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3}
steps:
  - wait: 2s
  - partition: {isolate: [control]}
  - wait: {between: [1s, 24s]}
  - heal: all
