# Its manifests are read by this folder's code, which also knows Poolers, catalogs and archives.
name: cnpg
title: CloudNativePG
summary: CloudNativePG, on Kubernetes

operator:
  program: cloudnative-pg
  namespace: cnpg-system
  deployment: cnpg-controller-manager
  lease: db9c8771.cnpg.io
  version: 1.30.0
  url: https://raw.githubusercontent.com/cloudnative-pg/cloudnative-pg/v{version}/releases/cnpg-{version}.yaml
  sha256: f8bede43fe4ee0d478c2355b204a36876b2ae4faac60f2a9452280b293da3b88
  manifest_hint: a release's manifest, such as cnpg-1.30.0.yaml
  image_variable: OPERATOR_IMAGE_NAME # for the instances' first container

cluster:
  apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  plural: clusters
  instances: spec.instances
  parameters: spec.postgresql.parameters
  template:
    spec:
      instances: "{instances}"
      enableSuperuserAccess: true
      affinity:
        podAntiAffinityType: required
        topologyKey: kubernetes.io/hostname
        nodeAffinity: "{node_affinity}"
  healthy: {status.phase: Cluster in healthy state}
  # An instance closes the operator's idle connection after 20 s. A cut before then leaves it
  # hanging and delays the failover by 30 s, which a cluster at rest would not see.
  rest: 22s

roles:
  label: cnpg.io/instanceRole
  primary_label: primary
  standby_label: replica
  primary: status.currentPrimary
  synchronous: spec.postgresql.synchronous.number or spec.minSyncReplicas or 0

agent:
  pattern: ^/controller/manager instance run
  port: 8000
  log_words: demot|fail ?over|switch ?over|fenc(e|ing)|new primary|isolat(ed|ion check)

service: pglab-rw
login: {secret: pglab-app, user: username, password: password, database: dbname}
admin: {secret: pglab-superuser, user: username, password: password}

timers:
  loop: spec.probes.liveness.periodSeconds or 10
  liveness: loop * spec.probes.liveness.failureThreshold or spec.livenessProbeTimeout or 3 * loop
  smart: spec.smartShutdownTimeout or 180
  delay: spec.failoverDelay or 0
  lease: spec.primaryLease.leaseDurationSeconds or 15
  slack: 15
  # Two chains run side by side. An isolated primary fails its liveness probe and then shuts down,
  # smartly at first. The operator learns that the node is gone, may wait 30 s for its status, and
  # then the successor waits out the primary's lease and its own WAL receiver.
  horizon: [liveness + smart + slack, node_grace + delay + lease + 45 + slack]
  notice: [liveness + loop + delay + slack, node_grace + delay + slack]
  # A last probe may still fail, and the node may be called not ready until its next heartbeat.
  settle: [loop + delay + slack, 10 + delay + slack]
  recovery: smart + 240

# As its kubectl plugin gives them.
operations:
  switchover:
    status:
      targetPrimary: "{pod}"
      targetPrimaryTimestamp: "{now}"
      phase: Switchover in progress
      phaseReason: Asked by pglab
  restart_primary:
    status: {phase: Primary instance is being restarted in-place, phaseReason: Asked by pglab}
  rolling_update:
    metadata: {annotations: {kubectl.kubernetes.io/restartedAt: "{now}"}}
  synchronous:
    spec:
      minSyncReplicas: null
      maxSyncReplicas: null
      postgresql:
        synchronous: {method: "{spec.postgresql.synchronous.method or any}", number: "{standbys}"}
  asynchronous:
    metadata: {annotations: {alpha.cnpg.io/failoverQuorum: null}}
    spec: {minSyncReplicas: null, maxSyncReplicas: null, postgresql: {synchronous: null}}

strands_standbys: true # it rewinds only former primaries

collect:
  failoverquorum: postgresql.cnpg.io/v1/failoverquorums
  leases: coordination.k8s.io/v1/leases
