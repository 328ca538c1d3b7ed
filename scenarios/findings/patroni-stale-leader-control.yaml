description: >-
  PostgreSQL hangs on the leader, and later its successor is cut off from etcd. A watchdog has reset
  the first by then, so it does not wake with an old view of the cluster.
stacks: [patroni]
cluster: sync-q-3
set: {watchdog.mode: required}
steps:
  - label: {old: primary}
  # Patroni's loop has read the cluster's state, and now waits for its query.
  - pause: {node: old, process: postgres, name: hang}
  - wait: {until: takeover, at_most: 70s, optional: false}
  - wait: 15s
  # The new leader goes on in failsafe mode, and its key expires.
  - partition: {between: [primary, control]}
  - when: {key: leader, matches: ^$}
  - heal: hang
  - wait: 20s
  - heal: all
expect:
  figures:
    timeline_regressions: {at_most: 0}
    watchdog_resets: {at_least: 1}
