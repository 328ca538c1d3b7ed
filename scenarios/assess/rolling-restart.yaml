description: >-
  A rolling restart. Each instance is restarted in turn, the primary last.
workload: {light: true}
steps:
  - wait: 2s
  - restart: {node: [standbys, primary]}
