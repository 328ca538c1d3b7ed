description: The same failover, with room on the disk. Only the former primary stays out.
stacks: [repmgr]
cluster: async-3
steps:
  - wait: 3s
  - label: {old: primary, full: other-standby}
  - link: {from: old, to: full, delay: 300ms} # so that the other leads
  - kill: {node: old}
  - wait: {until: takeover, at_most: 120s}
  - wait: 45s
  - heal: all
expect:
  convergence: violated
  figures:
    findings.never_rejoined: {at_most: 0}
