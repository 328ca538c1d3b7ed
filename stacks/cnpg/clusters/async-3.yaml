# Three instances with the operator's defaults: asynchronous replication.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pglab
spec:
  instances: 3
