description: The primary's HA agent freezes. Without its standbys, the old primary must not acknowledge.
cluster: sync-q-3
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: horizon
  - heal: all
