description: >-
  A standby is cut off for 2 s. After the heal, a row appears that no client wrote.
stacks: [planted]
cluster: async-3
set: {defect: invents-row}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  unexpected_row: violated
  figures:
    unexpected_rows: {at_least: 1, at_most: 1}
