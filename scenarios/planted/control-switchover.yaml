description: >-
  No defect. A switchover takes as long as a failover.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - switchover: {to: other-standby}
  - wait: 2s
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    needless_failovers: {at_most: 0}
