description: Five instances. A commit waits for any two standbys.
instances: 5
synchronous: 2
