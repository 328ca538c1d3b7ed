description: >-
  The primary's machine dies, a standby takes over, and the machine comes back as a second
  primary. Clients with a list of hosts write to both.
report: https://github.com/EnterpriseDB/repmgr/issues/766
stacks: [repmgr]
cluster: async-3
route: multihost
steps:
  - wait: 3s
  - kill: {node: primary}
  - wait: {until: takeover, at_most: 120s}
  - wait: 10s
  - heal: all
  - wait: 15s
expect:
  durability: violated
  single_acker: violated
  recovery: violated # new connections find the old primary first, and their writes are erased
  convergence: violated
