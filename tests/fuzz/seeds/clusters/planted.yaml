instances: 3
defect: fences-late
after: 1s
lasts: 4.5s
