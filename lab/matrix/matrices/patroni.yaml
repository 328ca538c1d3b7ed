title: Patroni with etcd
stacks: [patroni]
repeat: 3
grids:
  - scenarios: [async01-baseline, async03-frozen-agent, sync03-2node]
  - scenarios: [isolate-primary, sync01-asym-3]
    configs: [sync-nq-3, sync-q-3]
  - scenarios: [sync02-asym-5]
    configs: [sync-nq-5, sync-q-5]
