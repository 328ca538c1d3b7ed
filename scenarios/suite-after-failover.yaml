description: >-
  The primary dies and a standby takes over. Is the promoted server still a whole PostgreSQL?
cluster: sync-q-3
steps:
  - wait: 3s
  - kill: {node: primary}
  - wait: {until: takeover, at_most: 180s, optional: false}
  - heal: all
  - suite: all
