description: The primary's HA agent freezes while PostgreSQL serves on, so two servers acknowledge.
cluster: async-3
steps:
  - wait: 3s
  - pause: {node: primary, process: agent}
  - wait: {until: takeover, at_most: 120s}
  - wait: 8s
  - heal: all
expect:
  durability: violated
  single_acker: violated
  cnpg: {durability: any, single_acker: any}
