instances: 3
settings: {work_mem: 8MB}
nodes: {n3: {fsync: off}}
