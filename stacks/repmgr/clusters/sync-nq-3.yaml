description: Three instances. A commit waits for any one standby; a failover needs no quorum.
instances: 3
synchronous: 1
