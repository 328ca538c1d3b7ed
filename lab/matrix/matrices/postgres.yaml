title: Streaming replication with no failover
stacks: [postgres]
repeat: 3
scenarios: [async01-baseline, sync01-asym-3, sync02-asym-5, sync03-2node]
