description: Two instances, at the defaults. Commits wait for the standby only while it is healthy.
instances: 2
