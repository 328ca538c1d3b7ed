name: pgo
title: PGO
summary: Crunchy Data's operator, which runs Patroni, on Kubernetes

operator:
  program: pgo
  namespace: postgres-operator
  deployment: pgo
  lease: cpk-leader-election-lease
  version: 6.0.3
  manifest_hint: a file with the output of 'kubectl kustomize config/default' in PGO's source

cluster:
  apiVersion: postgres-operator.crunchydata.com/v1
  kind: PostgresCluster
  plural: postgresclusters
  instances: spec.instances.*.replicas
  keep:
    - spec.postgresVersion
    - spec.postGISVersion
    - spec.image
    - spec.patroni.leaderLeaseDurationSeconds
    - spec.patroni.syncPeriodSeconds
    - spec.patroni.dynamicConfiguration.check_timeline
    - spec.patroni.dynamicConfiguration.failsafe_mode
    - spec.patroni.dynamicConfiguration.master_start_timeout
    - spec.patroni.dynamicConfiguration.master_stop_timeout
    - spec.patroni.dynamicConfiguration.maximum_lag_on_failover
    - spec.patroni.dynamicConfiguration.maximum_lag_on_syncnode
    - spec.patroni.dynamicConfiguration.primary_start_timeout
    - spec.patroni.dynamicConfiguration.primary_stop_timeout
    - spec.patroni.dynamicConfiguration.retry_timeout
    - spec.patroni.dynamicConfiguration.synchronous_mode
    - spec.patroni.dynamicConfiguration.synchronous_mode_strict
    - spec.patroni.dynamicConfiguration.synchronous_node_count
    - spec.patroni.dynamicConfiguration.postgresql.remove_data_directory_on_diverged_timelines
    - spec.patroni.dynamicConfiguration.postgresql.remove_data_directory_on_rewind_failure
    - spec.patroni.dynamicConfiguration.postgresql.use_slots
  parameters: [spec.config.parameters, spec.patroni.dynamicConfiguration.postgresql.parameters]
  deciding: [spec.backups, spec.proxy, spec.standby, spec.patroni.dynamicConfiguration]
  template:
    spec:
      image: "{image}"
      imagePullPolicy: IfNotPresent
      users: [{name: app, databases: [app]}, {name: postgres}]
      instances:
        - name: db
          replicas: "{instances}"
          dataVolumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          resources: {requests: {cpu: 100m}}
          affinity:
            nodeAffinity: "{node_affinity}"
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {postgres-operator.crunchydata.com/instance-set: db}

roles: {label: postgres-operator.crunchydata.com/role}
patroni: {scope: pglab-ha, store: endpoints, settings: spec.patroni.dynamicConfiguration}

service: pglab-ha # to which the headless pglab-primary leads
login: {secret: pglab-pguser-app, user: user, password: password, database: dbname}
admin: {secret: pglab-pguser-postgres, user: user, password: password}

operations:
  switchover:
    metadata: {annotations: {postgres-operator.crunchydata.com/trigger-switchover: "{now}"}}
    spec: {patroni: {switchover: {enabled: true, type: Switchover, targetInstance: "{owner}"}}}
  failover:
    metadata: {annotations: {postgres-operator.crunchydata.com/trigger-switchover: "{now}"}}
    spec: {patroni: {switchover: {enabled: true, type: Failover, targetInstance: "{owner}"}}}
  rolling_update:
    spec: {metadata: {annotations: {restarted: "{now}"}}}
  synchronous:
    spec:
      patroni:
        dynamicConfiguration:
          synchronous_mode: "{spec.patroni.dynamicConfiguration.synchronous_mode or true}"
          synchronous_node_count: "{standbys}"
  asynchronous:
    spec: {patroni: {dynamicConfiguration: {synchronous_mode: false}}}
