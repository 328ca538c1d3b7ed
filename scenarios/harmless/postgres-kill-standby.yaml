description: >-
  The only synchronous standby is killed, and commits wait until the heal.
stacks: [postgres]
cluster: sync-q-2
steps:
  - wait: 2s
  - kill: {node: standby}
  - wait: {between: [100ms, 6s]}
  - heal: all
