description: One Raft group on three nodes. A commit waits for a quorum.
instances: 3
settings:
  rupg.replication_factor: 3
