description: >-
  In synchronous mode the last standby is tagged nofailover, and the leader dies. The other standby
  returns, but is not the synchronous one, so nobody may lead until the old leader is back.
report: https://github.com/patroni/patroni/issues/2222
stacks: [patroni]
cluster: sync-nq-3
set: {synchronous_mode_strict: false, failsafe_mode: false}
steps:
  - configure: {node: n3, set: {tags.nofailover: true}}
  - kill: {node: n2}
  - wait: 25s
  - kill: {node: n1}
  - start: {node: n2}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  ended_by: heal
  figures:
    availability.any.longest_gap_s: {at_least: 55}
