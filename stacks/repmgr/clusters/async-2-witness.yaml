description: Two instances, asynchronous, and a witness.
instances: 2
witness: true
