description: >-
  The leader's disk hangs, and Patroni's loop with it. The watchdog resets the node, and a standby
  takes over.
report: https://github.com/patroni/patroni/issues/2388
stacks: [patroni]
cluster: async-3
route: haproxy # its checks keep the API's session open, as the report's probes did
set: {watchdog.mode: required}
steps:
  - wait: 3s
  - disk_hang: {node: primary}
  - wait: {until: takeover, at_most: 90s}
  - heal: all
expect:
  durability: any
  ended_by: failover
  figures:
    watchdog_resets: {at_least: 1}
