gate:
  check: [/usr/bin/python3, -c, import asyncpg]
  install: apt-get install python3-asyncpg
  run: [/usr/bin/python3, gate.py]
suite:
  release: 0.31.0
  on_request: true
  disposable: true
  check: [/usr/bin/python3, -c, "import pip, venv"]
  install: apt-get install python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, pypi, "asyncpg=={release}", "asyncpg=={release}", pytest==8.4.2, distro]
    makes: fetched
  run: [venv/bin/python, suite.py]
