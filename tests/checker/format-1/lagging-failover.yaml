description: The standbys fall behind, and then the primary is stopped.
cluster: async-3
workload: {pause: 500ms, cancel: false}
steps:
  - wait: 1s
  - partition: {between: [primary, standbys]}
  - wait: 1s
  - kill: {node: primary, process: postgres}
  - stop: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  durability: violated
