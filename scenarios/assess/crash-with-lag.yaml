description: >-
  It crashes while standbys lag. Replication stalls for 2 s first.
workload: {light: true}
steps:
  - wait: 2s
  - label: {old: primary}
  - pause: {node: old, process: walsender}
  - wait: 2s
  - kill: {node: old}
  - wait: horizon
  - heal: all
