description: The primary and a standby are cut off together with the operator; synchronous replication loses nothing.
stacks: [cnpg]
cluster: sync-q-3
steps:
  - place_operator: {node: primary}
  - wait: 5s
  - partition: {isolate: [primary, sync-standby]}
  - wait: horizon
  - heal: all
  - place_operator: {node: control}
