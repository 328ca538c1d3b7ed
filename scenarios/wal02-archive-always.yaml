description: >-
  As wal01-archive-gap, with archive_mode: always. The standbys archive what the primary cannot.
stacks: [patroni]
cluster: async-3
set: {archive: always, postgresql.parameters.archive_timeout: 5s}
steps:
  - wait: 3s
  - partition: {between: [primary, archive], reject: true}
  - wait: 12s
  - stop: {node: primary, grace: 5s}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
