title: repmgr
stacks: [repmgr]
repeat: 3
grids:
  - scenarios: [async01-baseline]
    configs: [async-3, async-2-witness]
  - scenarios: [sync01-asym-3]
    configs: [sync-nq-3]
  - scenarios: [sync02-asym-5]
    configs: [sync-nq-5]
