title: Crunchy Data's operator
stacks: [pgo]
scenarios: [async01-baseline, sync01-asym-3, sync02-asym-5, sync03-2node]
