suite:
  release: 1.31.8
  on_request: true
  disposable: true
  check: [/usr/bin/python3, -c, "import pip, venv"]
  install: apt-get install python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, pypi, "pg8000=={release}", "pg8000=={release}", pytest==8.4.2, pytest-mock==3.15.1, pytz]
    makes: fetched
  run: [venv/bin/python, suite.py]
