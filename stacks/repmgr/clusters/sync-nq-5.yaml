description: Five instances. A commit waits for any two standbys; a failover needs no quorum.
instances: 5
synchronous: 2
