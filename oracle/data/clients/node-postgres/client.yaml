gate:
  release: 8.23.1
  check: [npm, --version]
  install: apt-get install npm
  build:
    run: [npm, install, --prefix=., --no-save, --ignore-scripts, --no-audit, --no-fund, "pg@{release}"]
    makes: node_modules/pg/package.json
  run: [node, gate.js]
# npm's package has no tests, so they come from Debian's source of the same release.
suite:
  release: 8.14.1
  on_request: true
  disposable: true
  check: [npm, --version]
  install: apt-get install npm python3
  source: {package: node-postgres, release: trixie}
  build:
    run: [npm, install, --prefix=suite, --no-save, --ignore-scripts, --no-audit, --no-fund,
          "pg@{release}", async@2.6.4, bluebird@3.7.2, co@4.6.0, pg-copy-streams@0.3.0]
    makes: suite/node_modules/pg/package.json
  run: [/usr/bin/python3, suite.py]
