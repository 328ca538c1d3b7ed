description: The primary is cut off together with the operator, so nothing can promote a standby until the heal.
stacks: [cnpg]
cluster: async-3
steps:
  - place_operator: {node: primary}
  - wait: 5s
  - partition: {isolate: [primary]}
  - wait: horizon
  - heal: all
  - place_operator: {node: control}
# At the heal the operator races the old primary's restart. If it promotes a standby first, all that
# was acknowledged during the cut is lost.
expect:
  durability: any
