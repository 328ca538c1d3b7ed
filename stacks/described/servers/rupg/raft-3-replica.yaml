description: Three voting nodes, and a read-only replica that never leads.
instances: 4
settings:
  rupg.replication_factor: 3
nodes:
  n4: {rupg.node_role: replica}
