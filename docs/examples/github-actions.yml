# Fails a pull request whose patroni.yml would lose acknowledged writes.
# It expects pglab's source in pglab/, for instance as a submodule.
name: failover
on:
  pull_request:
    paths: [patroni.yml]

jobs:
  matrix:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: sudo make -C pglab install
      # As root, because Ubuntu keeps user namespaces from ordinary users.
      - run: >
          sudo pglab matrix --stack patroni --cluster patroni.yml
          --scenario isolate-primary,sync01-asym-3 --repeat 3 --results results
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: pglab-results
          path: results
