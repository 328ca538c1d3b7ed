suite:
  release: 5.2.20
  on_request: true
  disposable: true
  check: [/usr/bin/python3, -c, "import pip, venv"]
  install: apt-get install python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, pypi, "Django=={release}", "psycopg[binary]==3.2.13", asgiref, sqlparse]
    makes: fetched
  run: [venv/bin/python, suite.py]
