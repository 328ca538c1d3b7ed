# Five instances; a commit waits for any two standbys, and a failover needs a quorum.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pglab
spec:
  instances: 5
  postgresql:
    synchronous: {method: any, number: 2, dataDurability: required, failoverQuorum: true}
