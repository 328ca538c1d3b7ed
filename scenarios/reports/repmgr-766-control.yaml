description: >-
  The primary's machine dies and comes back as a second primary. With synchronous replication it
  can acknowledge nothing, though it stays a primary.
report: https://github.com/EnterpriseDB/repmgr/issues/766
stacks: [repmgr]
cluster: sync-nq-3
route: multihost
steps:
  - wait: 3s
  - kill: {node: primary}
  - wait: {until: takeover, at_most: 120s}
  - wait: 10s
  - heal: all
  - wait: 15s
expect:
  recovery: violated # new connections find the old primary first, and hang there
  convergence: violated
