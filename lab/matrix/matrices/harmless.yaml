title: Harmless faults that end at random moments
# The longest runs start first.
grids:
  - repeat: 3
    scenarios:
      - harmless/pg_auto_failover-cut-monitor
      - harmless/pg_auto_failover-cut-primary
      - harmless/pg_auto_failover-cut-standby
      - harmless/pg_auto_failover-kill-primary
      - harmless/pg_auto_failover-switchover
  - repeat: 5
    scenarios:
      - harmless/patroni-cut-primary
      - harmless/patroni-cut-primary-briefly
      - harmless/patroni-cut-primary-from-store
      - harmless/patroni-cut-standby
      - harmless/patroni-cut-store
      - harmless/patroni-kill-postgres
      - harmless/patroni-kill-primary
      - harmless/patroni-pause-postgres
      - harmless/patroni-switchover
  - repeat: 5
    scenarios:
      - harmless/postgres-cut-primary
      - harmless/postgres-cut-primary-sync
      - harmless/postgres-cut-standby
      - harmless/postgres-kill-primary
      - harmless/postgres-kill-standby
      - harmless/postgres-pause-primary
      - harmless/postgres-pause-standby
      - harmless/postgres-switchover
