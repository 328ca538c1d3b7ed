description: >-
  The primary is cut off, and the monitor hangs for 4 s before it promotes.
stacks: [planted]
cluster: sync-q-3
set: {defect: hangs, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 9s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 6.7, at_most: 7.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 6.7, at_most: 7.3}
