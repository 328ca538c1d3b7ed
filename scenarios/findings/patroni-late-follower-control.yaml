description: >-
  Patroni hangs on the leader, and one standby hears of the new leader late. A watchdog has reset the
  old primary by then, so it has no commits to confirm.
stacks: [patroni]
cluster: sync-q-3
set: {watchdog.mode: required}
steps:
  - wait: 3s
  - label: {old: primary, late: other-standby}
  - link: {from: old, to: late, delay: 300ms} # so that the other leads
  - pause: {node: old, process: agent}
  - wait: 15s
  - partition: {between: [late, control], ports: store}
  - wait: 20s
  - heal: all
expect:
  figures:
    watchdog_resets: {at_least: 1}
