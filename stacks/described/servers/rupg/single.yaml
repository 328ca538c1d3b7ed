description: One server.
instances: 1
