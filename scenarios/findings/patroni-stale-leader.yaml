description: >-
  PostgreSQL hangs on the leader, and a standby takes over. Later the new leader is cut off from
  etcd. The first wakes and makes the leader key anew, and the others are rewound to its old
  timeline, although replication is synchronous and strict.
stacks: [patroni]
cluster: sync-q-3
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
  durability: violated
  single_acker: any
  convergence: any
  figures:
    timeline_regressions: {at_least: 1}
