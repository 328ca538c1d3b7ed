description: >-
  The archive's disk hangs, and the leader dies. The standbys have no restore_command, so one of them
  is promoted as usual.
report: https://github.com/patroni/patroni/issues/3603
stacks: [patroni]
cluster: async-3
set: {archive: on, archive_restore: false}
steps:
  - wait: 3s
  - disk_hang: {node: archive}
  - kill: {node: primary}
  - wait: {until: takeover, at_most: 120s}
  - heal: all
expect:
  durability: any
  ended_by: failover
