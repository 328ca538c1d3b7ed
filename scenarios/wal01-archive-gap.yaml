description: >-
  The primary cannot reach the WAL archive, and is shut down. Its successor does not archive what
  it received as a standby, so the archive has a gap that no restore can cross.
stacks: [patroni]
cluster: async-3
set: {archive: on, postgresql.parameters.archive_timeout: 5s}
steps:
  - wait: 3s
  - partition: {between: [primary, archive], reject: true}
  - wait: 12s
  - stop: {node: primary, grace: 5s}
  - wait: {until: takeover, at_most: 60s}
  - heal: all
expect:
  archive: violated
