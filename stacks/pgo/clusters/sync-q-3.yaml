# Three instances; any one standby must have each commit.
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata:
  name: pglab
spec:
  postgresVersion: 17
  instances: [{replicas: 3}]
  patroni:
    dynamicConfiguration:
      synchronous_mode: quorum
      synchronous_mode_strict: true
      synchronous_node_count: 1
      failsafe_mode: true
