gate:
  release: 5.5.5 # as go.mod says
  check: [go, version]
  install: apt-get install golang-go
  build: {run: [go, build, -buildvcs=false, -o, gate, .], makes: gate}
  run: [./gate]
suite:
  release: 5.7.6
  on_request: true
  check: [go, version]
  install: install Go 1.23 or later
  build:
    run: [/usr/bin/python3, fetch.py, go, "github.com/jackc/pgx/v5@v{release}", ., pgconn, pgtype, pgxpool, stdlib]
    makes: fetched
  run: [/usr/bin/python3, suite.py]
