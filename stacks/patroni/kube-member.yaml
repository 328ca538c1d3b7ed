# Each member's patroni.yml on the kind site. The lab adds bootstrap.dcs from the cluster file.
scope: pglab
kubernetes:
  namespace: pglab
  labels: {application: patroni}
  # The one value that every release can give.
  leader_label_value: master
  ports:
    - {name: postgresql, port: 5432}
watchdog: {mode: "off"}
restapi: {listen: "0.0.0.0:8008"}
bootstrap:
  initdb: [data-checksums, {encoding: UTF8}]
postgresql:
  listen: "0.0.0.0:5432"
  data_dir: /data/pgdata
  pgpass: /tmp/pgpass
  basebackup: {checkpoint: fast}
  parameters: {unix_socket_directories: /tmp}
  pg_hba: [local all all trust, host all all all md5, host replication all all md5]
  authentication:
    superuser: {username: postgres}
    replication: {username: replicator}
