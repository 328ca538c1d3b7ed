# Five instances; a commit waits for any two standbys.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pglab
spec:
  instances: 5
  postgresql:
    synchronous: {method: any, number: 2, dataDurability: required, failoverQuorum: false}
