/* Reads sqllogictest files: SQLite's, and the dialects of sqllogictest-rs, DuckDB and CockroachDB.
 */
#pragma once

#include "oracle/script.h"

/* The records that apply to PostgreSQL, with includes and loops written out. `path` names them, and
 * places the includes. The answers in the file are ignored. Nothing is refused: what cannot be used
 * is a statement that says why. */
Script *sqllogictest_parse(const char *path, const char *text);
