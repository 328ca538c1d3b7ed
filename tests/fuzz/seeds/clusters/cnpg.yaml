# Three instances; a commit waits for any one standby, and a failover needs a quorum.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pglab
spec:
  instances: 3
  postgresql:
    synchronous: {method: any, number: 1, dataDurability: required, failoverQuorum: true}
