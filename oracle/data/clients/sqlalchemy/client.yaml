suite:
  release: 2.0.59
  on_request: true
  check: [/usr/bin/python3, -c, "import pip, venv"]
  install: apt-get install python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, pypi, "SQLAlchemy=={release}", psycopg2-binary==2.9.13, pytest==8.4.2, greenlet, typing-extensions]
    makes: fetched
  run: [venv/bin/python, suite.py]
