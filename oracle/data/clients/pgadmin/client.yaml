gate:
  release: "9.18"
  on_request: true
  check: [/usr/bin/python3, -c, "import pip, venv"]
  install: apt-get install python3-pip python3-venv
  build:
    run: [/usr/bin/python3, fetch.py, wheels, "pgadmin4=={release}"]
    makes: fetched
  run: [venv/bin/python, gate.py]
