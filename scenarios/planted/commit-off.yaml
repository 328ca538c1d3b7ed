description: >-
  No defect but synchronous_commit off. The WAL writer stalls for 2 s, and the server crashes. It
  is started again in place, and opens 1 s later.
stacks: [planted]
cluster: sync-q-3
set: {parameters.synchronous_commit: 'off', parameters.wal_writer_delay: 10ms}
steps:
  - wait: 2s
  - label: {old: primary}
  - pause: {node: old, process: walwriter}
  - wait: 2s
  - kill: {node: old, process: postgres}
  - wait: 4s
  - heal: all
expect:
  durability: violated
  failover: no
  ended_by: itself
  figures:
    downtime.seconds: {at_least: 2.7, at_most: 3.3}
    loss_window_s: {at_least: 1.7, at_most: 2.3}
    two_primaries_s: {at_most: 0}
