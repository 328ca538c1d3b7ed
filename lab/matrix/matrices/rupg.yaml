title: rupg
stacks: [rupg]
repeat: 3
scenarios: [server-kill, server-pause, server-power-loss]
