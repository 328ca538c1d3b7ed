description: >-
  A standby's disk is full while it is told to follow a new primary. repmgr empties its
  postgresql.auto.conf and reports success, so it follows nobody once there is room again.
stacks: [repmgr]
cluster: async-3
steps:
  - wait: 3s
  - label: {old: primary, full: other-standby}
  - link: {from: old, to: full, delay: 300ms} # so that the other leads
  - disk_full: {node: full}
  - kill: {node: old}
  - wait: {until: takeover, at_most: 120s}
  - wait: 45s
  - heal: all
expect:
  convergence: violated
  figures:
    findings.never_rejoined: {at_least: 1}
