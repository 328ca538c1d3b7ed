description: The primary's links turn slow and lossy, and then it dies.
cluster: sync-q-3
steps:
  - wait: 3s
  - label: {old: primary}
  - link: {isolate: old, delay: 100ms, jitter: 50ms, loss: 20%}
  - wait: 20s
  - kill: {node: old}
  - wait: {until: takeover, at_most: horizon}
  - wait: 5s
  - heal: all
