# A patroni.yml as it might stand on a production node.
scope: orders
name: db1

restapi:
  listen: 0.0.0.0:8008
  connect_address: db1.example.com:8008

etcd3:
  hosts: etcd1.example.com:2379,etcd2.example.com:2379,etcd3.example.com:2379

bootstrap:
  dcs:
    ttl: 30
    loop_wait: 10
    retry_timeout: 10
    maximum_lag_on_failover: 1048576
    postgresql:
      use_pg_rewind: true
      parameters:
        max_connections: 200
        archive_mode: "on"
        archive_command: pgbackrest --stanza=orders archive-push %p

postgresql:
  listen: 0.0.0.0:5432
  connect_address: db1.example.com:5432
  data_dir: /var/lib/postgresql/15/orders
  authentication:
    superuser: {username: postgres, password: example-password}
    replication: {username: replicator, password: example-password}
