description: >-
  The primary dies and is replaced. Its keeper never starts it again.
stacks: [planted]
cluster: sync-q-3
set: {defect: never-rejoins}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: 5s
  - heal: all
expect:
  convergence: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
