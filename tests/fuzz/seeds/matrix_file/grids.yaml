title: a
stacks: [postgres]
repeat: 2
seed: 3
grids:
  - scenarios: [server-kill]
    hold: 5s
    time: skip
    configs: [single, {name: b, cluster: async-3, route: vip, set: {synchronous: 1}}]
