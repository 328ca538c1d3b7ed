description: >-
  The primary loses only etcd, with no failsafe mode. It demotes itself, and may be replaced.
stacks: [patroni]
cluster: sync-q-3
set: {ttl: 20, loop_wait: 2, retry_timeout: 3, failsafe_mode: false}
steps:
  - wait: 2s
  - partition: {between: [primary, control]}
  - wait: {between: [2s, 24s]}
  - heal: all
