description: Three instances. A commit waits for any one standby.
instances: 3
synchronous: 1
