# Patroni on the kind site. The lab adds the image, its user, the number of members and their nodes,
# the Secret `pglab` and the ConfigMap `patroni`.
apiVersion: v1
kind: ServiceAccount
metadata: {name: patroni}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: patroni}
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [create, get, list, patch, update, watch]
  - {apiGroups: [""], resources: [pods], verbs: [get, list, patch, update, watch]}
  - {apiGroups: [""], resources: [services], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: patroni}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: patroni}
subjects:
  - {kind: ServiceAccount, name: patroni}
---
apiVersion: v1
kind: Service
metadata: {name: pglab}
spec:
  selector: {application: patroni, role: master}
  ports:
    - {name: postgresql, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pglab}
spec:
  serviceName: pglab-config
  podManagementPolicy: Parallel
  selector:
    matchLabels: {application: patroni}
  template:
    metadata:
      labels: {application: patroni, cluster-name: pglab}
    spec:
      serviceAccountName: patroni
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {application: patroni}
      containers:
        - name: patroni
          imagePullPolicy: IfNotPresent
          command: [patroni, /config/patroni.yml]
          env:
            - {name: PATRONI_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: PATRONI_KUBERNETES_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PATRONI_POSTGRESQL_CONNECT_ADDRESS, value: "$(PATRONI_KUBERNETES_POD_IP):5432"}
            - {name: PATRONI_RESTAPI_CONNECT_ADDRESS, value: "$(PATRONI_KUBERNETES_POD_IP):8008"}
            - {name: PATRONI_SUPERUSER_PASSWORD, valueFrom: {secretKeyRef: {name: pglab, key: password}}}
            - {name: PATRONI_REPLICATION_PASSWORD, valueFrom: {secretKeyRef: {name: pglab, key: password}}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: patroni}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
