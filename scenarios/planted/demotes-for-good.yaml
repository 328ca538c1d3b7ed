description: >-
  A standby is cut off for 2 s. From 1 s after the heal, the healthy primary is a standby for
  good. Nothing is lost, but with no primary there is no final state to prove that.
stacks: [planted]
cluster: async-3
set: {defect: demotes}
steps:
  - wait: 2s
  - partition: {isolate: [standby]}
  - wait: 2s
  - heal: all
expect:
  recovery: violated
  convergence: violated
  durability: any
  unexpected_row: any
  failover: no
  ended_by: never
  figures:
    downtime.seconds: {at_least: 13.7}
    two_primaries_s: {at_most: 0}
