# Two instances; a commit waits for the standby, and a failover needs a quorum.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: pglab
spec:
  instances: 2
  postgresql:
    synchronous: {method: any, number: 1, dataDurability: required, failoverQuorum: true}
