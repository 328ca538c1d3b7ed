# Holds the Job's volume open for an hour, for `kubectl cp pglab-fetch:/results shards`.
apiVersion: v1
kind: Pod
metadata:
  name: pglab-fetch
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 0
  containers:
    - name: fetch
      image: pglab-matrix:0.1.0
      imagePullPolicy: IfNotPresent
      command: [sleep, 1h]
      volumeMounts:
        - {name: results, mountPath: /results, readOnly: true}
  volumes:
    - name: results
      persistentVolumeClaim: {claimName: pglab-results}
