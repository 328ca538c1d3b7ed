# pglab watch --url URL delete-pod.yaml --allow-commands
description: The primary's pod is deleted.
steps:
  - run:
      name: delete the primary's pod
      command: kubectl delete pod --selector app=patroni,role=primary
  - wait: {until: takeover, at_most: 2m}
expect:
  failover: yes
  figures:
    downtime.seconds: {at_most: 60}
