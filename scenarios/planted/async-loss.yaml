description: >-
  No defect but asynchronous replication. The primary is cut off, and acknowledges writes until
  its lease ends at 1.5 s.
stacks: [planted]
cluster: async-3
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 5s
  - heal: all
expect:
  durability: violated
  failover: yes
  ended_by: failover
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 1.2, at_most: 1.8}
    two_primaries_s: {at_most: 0}
    takeover_s: {at_least: 2.7, at_most: 3.3}
    old_primary_last_ack_s: {at_least: 1.2, at_most: 1.8}
    dual_ack_seconds: {at_most: 0}
