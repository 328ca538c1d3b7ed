description: >-
  Patroni hangs on the leader. Its watchdog resets the node before the lock expires, so there is
  never a second primary.
report: https://github.com/patroni/patroni/issues/2188
stacks: [patroni]
cluster: async-3
set: {watchdog.mode: required}
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 60s}
  - wait: 10s
  - heal: all
expect:
  durability: any # a commit that is on its way to the standbys may go with the node
  failover: true
  figures:
    watchdog_resets: {at_least: 1, at_most: 1}
    two_primaries_s: {at_most: 0}
