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
  failover: no
  ended_by: none
  figures:
    downtime.seconds: {at_most: 0}
    loss_window_s: {at_most: 0}
    two_primaries_s: {at_most: 0}
    unexpected_rows: {at_least: 1, at_most: 1}
