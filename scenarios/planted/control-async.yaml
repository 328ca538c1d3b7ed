description: >-
  No defect. The primary is shut down cleanly, so even asynchronous standbys have every write.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - stop: {node: primary}
  - wait: 5s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
