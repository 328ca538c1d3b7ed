description: >-
  The same, and the stranded standby's pod and volume are deleted, as 'kubectl cnpg destroy' does.
  The operator clones a new one. The writes stay lost.
report: https://github.com/cloudnative-pg/cloudnative-pg/pull/11251
stacks: [cnpg]
cluster: async-3
set: {smartShutdownTimeout: 0}
steps:
  - label: {stranded: standby}
  - partition: {isolate: [primary, stranded]}
  - wait: {until: takeover, optional: false}
  - heal: all
  - recreate: {node: stranded}
expect:
  durability: violated
