title: pg_auto_failover
stacks: [pg_auto_failover]
repeat: 3
scenarios: [async01-baseline, isolate-primary, sync01-asym-3, sync02-asym-5]
