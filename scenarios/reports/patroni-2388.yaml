description: >-
  The leader's disk hangs, as a lost NFS server does. Patroni's loop hangs with it and the lock expires,
  but its API still calls PostgreSQL a running primary, so no standby takes over.
report: https://github.com/patroni/patroni/issues/2388
stacks: [patroni]
cluster: async-3
route: haproxy # its checks keep the API's session open, as the report's probes did
steps:
  - wait: 3s
  - disk_hang: {node: primary}
  - wait: {until: takeover, at_most: 90s}
  - heal: all
expect:
  durability: any
  ended_by: heal
  figures:
    downtime.seconds: {at_least: 85}
