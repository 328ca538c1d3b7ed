# PostgreSQL as a described server: one primary, and streaming standbys that never take over.
#   pglab run server-kill --stack postgresql.yaml --bindir /usr/lib/postgresql/15/bin
name: postgresql
install: apt install postgresql
image: postgres:17
version: [postgres, --version]

files:
  pg_hba.conf: |
    host all all all trust
    host replication all all trust
init:
  - [initdb, -D, "{dir}/data", -U, postgres, --no-locale, -E, UTF8]
join:
  - [pg_basebackup, -D, "{dir}/data", -d, "host={first} port={port} user=postgres",
     --checkpoint=fast, --write-recovery-conf, --create-slot, "--slot={node}"]
start: [postgres, -D, "{dir}/data", -p, "{port}", -h, "*", -k, "",
        -c, "hba_file={dir}/pg_hba.conf", -c, "cluster_name={node}"]
setting: [-c, "{name}={value}"]

ready: >
  SELECT NOT pg_is_in_recovery()
      OR EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')
setup:
  - CREATE ROLE pglab LOGIN
  - GRANT CREATE ON DATABASE postgres TO pglab
login: user=pglab dbname=postgres

horizon: 10s
