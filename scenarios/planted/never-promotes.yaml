description: >-
  The primary is cut off for 5 s and fenced, but nobody takes over. It is started at the heal, and
  opens 1 s later.
stacks: [planted]
cluster: async-3
set: {defect: never-promotes}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  caveats: [no_failover]
  failover: no
  ended_by: heal
  figures:
    downtime.seconds: {at_least: 5.7, at_most: 6.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
