suite:
  release: 1.10.9
  on_request: true
  check: [go, version]
  install: apt-get install golang-go python3
  build:
    run: [/usr/bin/python3, fetch.py, go, "github.com/lib/pq@v{release}", ., hstore]
    makes: fetched
  run: [/usr/bin/python3, suite.py]
