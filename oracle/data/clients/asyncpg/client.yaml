gate:
  check: [/usr/bin/python3, -c, import asyncpg]
  install: apt-get install python3-asyncpg
  run: [/usr/bin/python3, gate.py]
