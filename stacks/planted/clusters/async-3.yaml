description: Three instances, asynchronous.
instances: 3
