description: Two instances. A commit waits for the standby.
instances: 2
synchronous: 1
