# The object store to which a Cluster archives WAL. The lab adds the program, the image and the node.
apiVersion: v1
kind: ConfigMap
metadata: {name: archive}
---
# Barman Cloud wants keys. The store asks for none.
apiVersion: v1
kind: Secret
metadata: {name: archive}
stringData: {key: unused}
---
apiVersion: v1
kind: Service
metadata: {name: archive}
spec:
  selector: {pglab/helper: archive}
  ports:
    - {port: 9000}
---
apiVersion: v1
kind: Pod
metadata:
  name: archive
  labels: {pglab/helper: archive}
spec:
  automountServiceAccountToken: false
  tolerations:
    - {operator: Exists}
  containers:
    - name: archive
      imagePullPolicy: IfNotPresent
      command: [python3, /program/object_store.py, "9000", /data]
      volumeMounts:
        - {name: program, mountPath: /program}
        - {name: data, mountPath: /data}
  volumes:
    - {name: program, configMap: {name: archive}}
    - {name: data, emptyDir: {}}
