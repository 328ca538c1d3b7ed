description: >-
  A standby is cut off for 2 s. After the heal, a client's first three writes, which were 0.2 s
  apart, are deleted.
stacks: [planted]
cluster: async-3
set: {defect: deletes-rows}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  durability: violated
  failover: no
  ended_by: none
  figures:
    downtime.seconds: {at_most: 0}
    loss_window_s: {at_least: 0.1, at_most: 0.7}
    two_primaries_s: {at_most: 0}
    lost_clean_acks: {at_least: 3, at_most: 3}
