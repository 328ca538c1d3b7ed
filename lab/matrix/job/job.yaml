# A matrix split over a Kubernetes cluster. Each pod runs local labs in namespaces of its own, and
# writes its shard to the shared volume. docs/matrix.md says how to fetch and merge the results.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pglab-results
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pglab-matrix
spec:
  completionMode: Indexed
  # The same number as in --shard below.
  completions: 2
  parallelism: 2
  # A pod that was killed, or left a run inconclusive, is started again and resumes.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An eviction or a drain costs no try.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    metadata:
      labels: {app: pglab-matrix}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: pglab-matrix}}
      # Many provisioners open a volume to all, and as root pglab refuses such a folder.
      initContainers:
        - name: own-volume
          image: pglab-matrix:0.1.0
          imagePullPolicy: IfNotPresent
          command: [chmod, go-w, /results]
          volumeMounts:
            - {name: results, mountPath: /results}
      containers:
        - name: pglab
          image: pglab-matrix:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - matrix
            - patroni
            - --shard=$(SHARD)/2
            - --out=/results/shard-$(SHARD)
            - --resume
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          # For namespaces, mounts and firewall rules, all inside the pod.
          securityContext: {privileged: true}
          # No CPU limit: throttling would stall the labs.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: pglab-results}
