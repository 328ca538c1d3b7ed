description: >-
  The archive's disk hangs, and so does restore_command. Then the leader dies. A standby takes the
  lock and is listed as the leader, but its promotion never ends, and it stays read-only.
report: https://github.com/patroni/patroni/issues/3603
stacks: [patroni]
cluster: async-3
set: {archive: on, archive_restore: true}
steps:
  - wait: 3s
  - disk_hang: {node: archive}
  - kill: {node: primary}
  - wait: {until: takeover, at_most: 120s}
  - heal: all
expect:
  durability: any
  ended_by: heal
  figures:
    downtime.seconds: {at_least: 120}
    denied_claims: {at_least: 1}
