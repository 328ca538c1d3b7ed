description: >-
  The primary dies, then its successor, and the first comes back. With a quorum and check_timeline,
  the third node takes over.
report: https://github.com/CrunchyData/postgres-operator/issues/2132
stacks: [patroni]
cluster: sync-q-3
set: {failsafe_mode: false, check_timeline: true}
steps:
  - label: {first: primary}
  - kill: {node: first}
  # Until the successor has written its timeline there, check_timeline cannot know of it.
  - when: {key: history}
  - wait: {until: ack, optional: false}
  - kill: {node: primary}
  - start: {node: first}
  - wait: {until: takeover, at_most: 70s}
  - heal: all
expect:
  figures:
    failovers: {at_least: 2}
    availability.any.longest_gap_s: {at_most: 60}
