description: a
steps:
  - run: "true a"
  - run: {command: ["true"], undo: "true", name: b, at_most: 1m, may_fail: true}
  - repeat: {times: 2, steps: [{wait: {until: takeover, at_most: 2m}}]}
  - heal: all
expect:
  failover: yes
  figures: {downtime.seconds: {at_most: 60}}
