instances: 3
synchronous: 1
witness: true
parameters: {work_mem: 8MB}
repmgr: {reconnect_attempts: 2}
