# The lab's kind cluster. `pglab kind up` adds the workers, each in a zone of its own.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# One control plane needs no leader election. With it, a pause or a busy machine makes the
# controller manager and the scheduler exit.
kubeadmConfigPatches:
  - |
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    controllerManager: {extraArgs: {leader-elect: "false"}}
    scheduler: {extraArgs: {leader-elect: "false"}}
  - |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    controllerManager: {extraArgs: [{name: leader-elect, value: "false"}]}
    scheduler: {extraArgs: [{name: leader-elect, value: "false"}]}
nodes:
  - role: control-plane
    # Marks the cluster as the lab's own, in a way that shows while the API server is down.
    extraMounts:
      - {hostPath: /dev/null, containerPath: /kind/made-by-pglab, readOnly: true}
