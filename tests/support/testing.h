/* What most tests need: scratch files, the built binary, and data that may be absent. */
#pragma once

#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/process.h"
#include "common/text.h"

#define assert_contains(text, part)                                                         \
    G_STMT_START {                                                                          \
        const char *whole_ = (text);                                                        \
        if (!whole_ || !strstr(whole_, (part)))                                             \
            g_error("%s: '%s' is not in:\n%s", G_STRLOC, (part), whole_ ? whole_ : "NULL"); \
    }                                                                                       \
    G_STMT_END

/* These last until the end of the test case. */
const char *testing_dir(void);
const char *testing_file(const char *dir, const char *name, const char *contents);

/* One on 127.0.0.1, for g_free. */
char *testing_free_port(void);

/* $PGLAB_BINARY, or build/pglab. */
const char *testing_binary(void);

/* From now on, testing_pglab gives testing_time to each `run` and `matrix`, and fails if a run
 * that is to skip falls back to real time. */
void testing_skip_time(void);

/* The option --time for this case: real if its path begins with /real-time/, or if
 * $PGLAB_TEST_TIME is "real". */
const char *testing_time(void);

/* Runs pglab to its end. */
ProcessResult testing_pglab(const char *const *args);

/* Runs pglab, asserts its exit status, and parses its standard output. */
json_t *testing_pglab_json(const char *const *args, int status);

/* A path in the reference data ($PGLAB_REFERENCE). If it is absent: NULL, and the case is skipped.
 */
const char *testing_reference(const char *path);
