description: >-
  Everything that the leader sends is 5 s late. With longer timers it keeps its lock, and never
  needs failsafe mode.
report: https://github.com/patroni/patroni/issues/3550
stacks: [patroni]
cluster: async-3
set: {failsafe_mode: true, ttl: 150, retry_timeout: 60}
steps:
  - wait: 3s
  - link: {from: primary, to: others, delay: 5s}
  - wait: 60s
  - heal: all
expect:
  figures:
    failovers: {at_most: 0}
