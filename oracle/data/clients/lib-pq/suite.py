"""lib/pq's own tests of a connection."""

import os

import go_suite

# It has no such mode.
if os.environ.get("PGSSLMODE") in ("allow", "prefer"):
    del os.environ["PGSSLMODE"]
go_suite.main(
    r"openTestConn|newTestListener", r"host=|localhost|shouldSkipSSLTests|maybeSkipSSLTests"
)
