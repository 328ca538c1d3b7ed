description: >-
  The primary's network blips. It is cut off for 5 to 30 s, and would come back by itself.
workload: {light: true}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: {between: [5s, 30s]}
  - heal: all
