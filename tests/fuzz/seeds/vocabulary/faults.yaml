faults:
  - partition: {isolate: &a {one_of: [primary, standby]}}
  - one_of: [{stop: {node: *a}}, {kill: {node: *a}}]
moments: [[{wait: 1s}], [{wait: {until: takeover}}]]
endings: [[{wait: horizon}]]
