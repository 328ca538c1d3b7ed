description: >-
  Everything that the leader sends is 5 s late. Failsafe mode gives each member 2 s to answer, so
  the leader demotes itself although all are alive.
report: https://github.com/patroni/patroni/issues/3550
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true}
steps:
  - wait: 3s
  - link: {from: primary, to: others, delay: 5s}
  - wait: 60s
  - heal: all
expect:
  durability: any
  figures:
    failovers: {at_least: 1}
