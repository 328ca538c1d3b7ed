gate:
  check: [/usr/bin/python3, -c, import psycopg]
  install: apt-get install python3-psycopg
  run: [/usr/bin/python3, gate.py]
# Its tests are in no package of PyPI's. The source has the driver too, which is the one tested.
suite:
  release: Debian 13's
  check: [/usr/bin/python3, -c, "import pytest, anyio, typing_extensions"]
  install: apt-get install python3-pytest python3-anyio python3-typing-extensions
  source: {package: psycopg3, release: trixie}
  run: [/usr/bin/python3, suite.py]
