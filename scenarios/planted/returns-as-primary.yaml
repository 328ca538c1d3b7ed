description: >-
  The primary dies and is replaced. It comes back as a second primary for 3 s, which no client
  reaches, and then rejoins.
stacks: [planted]
cluster: sync-q-3
set: {defect: returns-as-primary, lasts: 3s}
steps:
  - wait: 2s
  - kill: {node: primary}
  - wait: 5s
  - heal: all
expect:
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_least: 2.7, at_most: 3.3}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    dual_ack_seconds: {at_most: 0}
