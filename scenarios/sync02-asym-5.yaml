description: The primary and one standby are cut off from three standbys and the control store.
cluster: sync-q-5
steps:
  - wait: 3s
  - partition: {isolate: [primary, standby]}
  - wait: horizon
  - heal: all
expect:
  cnpg: {convergence: any} # 1.30.0 may never rewind the standby that stayed with the old primary
  repmgr: {convergence: violated} # it neither fences nor rejoins
