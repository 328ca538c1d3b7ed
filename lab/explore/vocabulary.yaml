# What `pglab explore` draws from. `{one_of: [A, B]}` stands for either, and a repeat is a weight.
# Whatever a stack, site or user cannot do is left out.

faults:
  - partition: {isolate: &database {one_of: [primary, primary, primary, standby]}}
  - partition: {isolate: {one_of: [[primary, standby], [primary, control], control]}}
  - partition: {between: [primary, {one_of: [standbys, standby, control]}]}
  - partition: {one_of: [{from: primary, to: others}, {from: control, to: primary}]}
  - partition: {isolate: *database, ports: {one_of: [replication, store]}}
  - partition: {one_of: [{bridge: standby}, {isolate: primary, flap: {cut: 12s, whole: 4s}}]}
  - link:
      one_of:
        - {between: [primary, {one_of: [standbys, control]}], delay: 2s}
        - {between: [primary, others], loss: 40%}
  - pause: {node: &any {one_of: [primary, primary, primary, standby, control]}}
  - pause: {node: *database, process: agent}
  - pause: {node: *database, process: postgres}
  - pause:
      one_of: [{node: primary, process: walsender}, {node: standbys, process: walreceiver}]
  - kill: {node: *any}
  - kill: {node: *database, process: agent}
  - kill: {node: *database, process: postgres}
  - one_of: [{stop: {node: *any}}, {power_loss: {node: *database}}]
  - clock: {node: *database, step: {one_of: [-120s, 120s]}}
  - one_of:
      - disk_full: {node: *database}
      - disk_hang: {node: *database, calls: {one_of: [all, syncs]}}
  # The control store's members, zones and the WAL archive, where the cluster has them.
  - one_of:
      - {kill: {node: {one_of: [control1, control3]}}}
      - {pause: {node: {one_of: [control1, control3]}}}
      - {partition: {isolate: [control1], ports: 2380}}
      - {stop: {node: control, process: store, gap: 15s}}
  - one_of: [{kill: {node: "zone:primary"}}, {partition: {isolate: "zone:primary"}}]
  - one_of: [{partition: {between: [primary, archive]}}, {disk_hang: {node: archive}}]
  # What an administrator does.
  - one_of:
      - switchover: {to: best-standby, may_fail: true}
      - switchover: {to: best-standby, may_fail: true, background: true}
  - one_of:
      - restart: {node: *database, may_fail: true}
      - recreate: {node: standby, may_fail: true}
      - delete_pod: {node: primary, may_fail: true}
  - configure:
      one_of:
        - {node: best-standby, set: {tags.nosync: true}, may_fail: true}
        - {node: best-standby, set: {tags.nofailover: true}, may_fail: true}
        - {node: *database, set: {tags.failover_priority: 2}, may_fail: true}
        - {set: {slots.spare.type: physical}, may_fail: true}
  - one_of:
      - synchronous: {standbys: {one_of: [1, 2]}, may_fail: true}
      # A burst of load: three segments of WAL.
      - sql:
          node: primary
          run: SELECT pg_logical_emit_message(true, 'load', repeat('x', 16000000)) FROM generate_series(1, 3)
          may_fail: true

# What comes between one fault and the next.
moments:
  - []
  - - wait: {one_of: [3s, 8s, 15s]}
  # Just after a promotion.
  - - wait: &takeover {until: takeover, at_most: horizon, optional: true}
  # The instant of a promotion, or of a change in the control store.
  - - when:
        one_of:
          - {role: primary, optional: true}
          - {key: {one_of: [leader, sync]}, optional: true}
  # The old primary has stepped down, and there may be no new one yet.
  - - wait: {until: demotion, at_most: horizon, optional: true}
  # The old primary is coming back.
  - - wait: *takeover
    - heal: all
  # It is being rewound.
  - - wait: *takeover
    - heal: all
    - wait: {until: rewind, at_most: 20s, optional: true}
  # The first fault was too short for a failover, and the cluster has not settled.
  - - wait: {one_of: [8s, 15s]}
    - heal: all

# What comes between the last fault and the heal.
endings:
  - - wait: {one_of: [horizon, horizon, horizon, *takeover]}

# Whole schedules, for what chance would seldom put together. `fault: ROLE` is any that names it,
# and `{}` is no step.
plots:
  # A second failover, in which the first primary comes back with its old view.
  - - fault: primary
    - wait: *takeover
    - one_of: [{}, {wait: 15s}]
    - fault: primary
    - wait: horizon
    - heal: oldest
    - wait: *takeover
