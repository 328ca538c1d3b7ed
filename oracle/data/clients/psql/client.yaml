gate:
  check: [psql, --version]
  install: apt-get install postgresql-client
  run: [psql, --no-psqlrc, --no-password, --set=ON_ERROR_STOP=1, --file=gate.psql]
