partition: {bridge: random, reject: true}
stop: {node: [standbys, primary], process: [postgres, router], order: random, gap: 1s, grace: 2s}
start: {node: n1}
clock: {node: databases, step: -2m, drift: 10%}
synchronous: {standbys: 1, may_fail: true}
sql: {node: sync-standby, run: SELECT 1, timeout: 1s}
