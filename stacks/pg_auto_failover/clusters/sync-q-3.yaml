description: Three instances, at the defaults. A commit waits for any one standby.
instances: 3
