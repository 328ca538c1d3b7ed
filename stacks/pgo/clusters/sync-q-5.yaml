# Five instances; any two standbys must have each commit.
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata:
  name: pglab
spec:
  postgresVersion: 17
  instances: [{replicas: 5}]
  patroni:
    dynamicConfiguration:
      synchronous_mode: quorum
      synchronous_mode_strict: true
      synchronous_node_count: 2
      failsafe_mode: true
