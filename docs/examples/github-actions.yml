# Fails a pull request whose patroni.yml would lose acknowledged writes.
# It expects pglab's source in pglab/, for instance as a submodule.
name: failover
on:
  pull_request:
    paths: [patroni.yml]

jobs:
  assess:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: sudo make -C pglab install
      # As root, because Ubuntu keeps user namespaces from ordinary users.
      - run: sudo pglab assess patroni.yml --max-loss 0s --no-advice --out results
      - run: cat results/assessment.md >>"$GITHUB_STEP_SUMMARY"
        if: always()
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: pglab-results
          path: results
