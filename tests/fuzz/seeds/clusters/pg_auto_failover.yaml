instances: 3
replication_quorum: true
number_sync_standbys: 1
monitor: {health_check_period: 1000}
timeout: {network_partition_timeout: 10}
nodes: {n2: {zone: b}}
zone_latency: 5ms
