max-downtime: 45s
max-loss: 0s
cases:
  crash: {max-loss: any}
  switchover: {max-downtime: 10s}
