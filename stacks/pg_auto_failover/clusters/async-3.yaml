description: Three instances, none of them in the replication quorum.
instances: 3
replication_quorum: false
