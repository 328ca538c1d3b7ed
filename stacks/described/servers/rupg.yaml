# rupg, https://github.com/tamnd/rupg. One server was run, at 0.1.84. No release that was tried has
# a cluster, so `enrol` follows spec/18-cluster.md and has never run.
name: rupg
summary: rupg, a PostgreSQL-compatible server
install: cargo install rupg-cli
version: [rupg, --version]

files:
  postgresql.conf: ""
  pg_ident.conf: ""
  pg_hba.conf: |
    host all all all trust
start: [rupg, serve, -D, "{dir}", --listen, "0.0.0.0:{port}"]
setting: [-c, "{name}={value}"]

cluster_check: {run: [rupg, --help], prints: cluster}
enrol:
  - [rupg, cluster, join, "{first}"]
any_node_acks: true

# It has no timelines, and only its superuser can log in.
timeline: NULL::int
admin: user=postgres dbname=postgres

# The spec replaces a leader within 3 s, and a schema lease lasts 10 s.
horizon: 15s
