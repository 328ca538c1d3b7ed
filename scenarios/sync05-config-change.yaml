description: The primary is cut off just as commits begin to wait for two standbys instead of one.
cluster: sync-q-3
steps:
  - wait: 3s
  # With may_fail the step does not wait for the change to arrive, so the cut races it.
  - synchronous: {standbys: 2, may_fail: true}
  - partition: {isolate: [primary, standby]}
  - wait: 10s
  - synchronous: {standbys: 1}
  - wait: horizon
  - heal: all
