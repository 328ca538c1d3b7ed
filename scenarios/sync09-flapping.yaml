description: The primary's links come and go, first briefly and then for about as long as its lease.
cluster: sync-q-3
steps:
  - wait: 3s
  - partition: {isolate: primary, flap: {cut: 4s, whole: 2s}}
  - wait: 18s
  - heal: all
  - partition: {isolate: primary, flap: {cut: 28s, whole: 3s}}
  - wait: horizon
  - heal: all
