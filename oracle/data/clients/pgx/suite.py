"""pgx's own tests of a connection, but for those that dial another address."""

import os

import go_suite

# The rest of the connection comes from libpq's variables.
os.environ["PGX_TEST_DATABASE"] = f"port={os.environ['PGPORT']}"
go_suite.main(
    r"PGX_TEST_DATABASE|defaultConnTestRunner|testWithAllQueryExecModes|openDB\(",
    r"\.Host = |Host: |Port: |\.Port = |host=|port=",
)
