description: >-
  A standby is cut off for 2 s. After the heal, the healthy primary is shut down and replaced.
stacks: [planted]
cluster: async-3
set: {defect: needless-failover}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    needless_failovers: {at_least: 1, at_most: 1}
