gate:
  check: [npm, --version]
  install: apt-get install npm
  build:
    run: [npm, install, --prefix=., --no-save, --ignore-scripts, --no-audit, --no-fund, pg@8.23.1]
    makes: node_modules/pg/package.json
  run: [node, gate.js]
