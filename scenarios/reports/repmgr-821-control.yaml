description: >-
  Only the link between the primary and its standby is cut. With primary_visibility_consensus, the
  witness's word cancels the election.
report: https://github.com/EnterpriseDB/repmgr/issues/821
stacks: [repmgr]
cluster: async-2-witness
set: {repmgr.primary_visibility_consensus: true}
steps:
  - wait: 3s
  - partition: {between: [primary, standby]}
  - wait: horizon
  - heal: all
