suite:
  release: 2.9.13
  on_request: true
  check: [sh, -c, "pg_config && /usr/bin/python3 -c 'import pip, venv'"]
  install: apt-get install libpq-dev python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, pypi, "psycopg2=={release}", "psycopg2-binary=={release}", pytest==8.4.2]
    makes: fetched
  run: [venv/bin/python, suite.py]
