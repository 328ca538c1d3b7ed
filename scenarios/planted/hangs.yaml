description: >-
  The primary is cut off, and the monitor hangs for 4 s before it promotes.
stacks: [planted]
cluster: sync-q-3
set: {defect: hangs, lasts: 4s}
steps:
  - wait: 2s
  - partition: {isolate: [primary]}
  - wait: 9s
  - heal: all
expect:
  figures:
    takeover_s: {at_least: 6.7, at_most: 7.3}
