description: Three nodes, joined as the description says.
instances: 3
