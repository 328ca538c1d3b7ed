label: {old: primary}
partition: {groups: [old, [n2, n3], others], ports: [store, 80], flap: {cut: 1s, whole: 2s}, name: x}
link: {from: standby, to: all, delay: 50ms, jitter: 5ms, loss: 1.5%, reorder: 2%, rate: 1mbit}
heal: [x, link]
