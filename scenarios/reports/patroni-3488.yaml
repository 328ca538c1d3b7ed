description: >-
  A consumer's logical slot is not among the permanent ones at the top of the configuration. After a
  switchover it is on no node, and the consumer gets nothing more.
report: https://github.com/patroni/patroni/issues/3488
stacks: [patroni]
cluster: async-3
set: {version: 4.0.6}
workload: {name: cdc, slot: report}
steps:
  - wait: 3s
  - switchover: {to: standby}
  - wait: {until: converged}
expect:
  change_stream: violated
  failover: yes
