description: >-
  The primary is cut off and replaced. It comes back as a standby with 1.5 s of writes of its own,
  and cannot follow.
stacks: [planted]
cluster: async-3
set: {defect: skips-rewind}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  durability: violated
  convergence: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 1.2, at_most: 1.8}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
