# Three instances, asynchronous replication.
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata:
  name: pglab
spec:
  postgresVersion: 17
  instances: [{replicas: 3}]
