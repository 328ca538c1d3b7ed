description: One Raft group on three nodes. A commit waits for the leader alone, so a failover may lose it.
instances: 3
settings:
  rupg.replication_factor: 3
  synchronous_commit: local
