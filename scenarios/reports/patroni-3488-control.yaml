description: >-
  A consumer's logical slot is a permanent one, so Patroni keeps a copy on each standby. After a
  switchover the consumer goes on where it was.
report: https://github.com/patroni/patroni/issues/3488
stacks: [patroni]
cluster: async-3
set:
  version: 4.0.6
  slots.report.type: logical
  slots.report.database: app
  slots.report.plugin: pgoutput
workload: {name: cdc, slot: report}
steps:
  - wait: 3s
  - switchover: {to: standby}
  - wait: {until: converged}
expect:
  failover: yes
