description: Five instances. A commit waits for any two standbys.
instances: 5
number_sync_standbys: 2
