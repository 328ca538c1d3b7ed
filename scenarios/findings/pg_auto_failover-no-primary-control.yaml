description: The same two failures, with the first primary rewound between them.
stacks: [pg_auto_failover]
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {from: primary, to: others}
  - wait: {until: takeover, at_most: horizon}
  - heal: all
  - wait: {until: converged, at_most: 90s}
  - kill: {node: primary}
  - wait: {until: takeover, at_most: horizon}
  - heal: all
expect:
  failover: yes
