description: One Raft group on five nodes. A commit waits for a quorum.
instances: 5
settings:
  rupg.replication_factor: 5
