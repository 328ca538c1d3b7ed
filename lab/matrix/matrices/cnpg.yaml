title: CloudNativePG
stacks: [cnpg]
grids:
  - scenarios: [async01-baseline, async02-operator-trapped, sync03-2node, sync04-operator-trapped]
  - scenarios: [sync01-asym-3]
    configs: [sync-nq-3, sync-q-3]
  - scenarios: [sync02-asym-5]
    configs: [sync-nq-5, sync-q-5]
