/* Upstream's tests assume that the server can read their folder. These edits, the same in a script
 * and in its expected output, make the client do the reading and writing. */
#pragma once

#include <glib.h>

/* Where C libraries of tests are said to be: nowhere, for every server alike. */
#define REWRITE_NO_FOLDER "/nonexistent"

/* Makes paths relative to the client's folder, and each COPY of such a path a \copy. */
char *rewrite_script(const char *text);

/* Copies a folder of tests, rewritten. PostgreSQL 14's input/ and output/ templates become scripts
 * in sql/ and expected/. */
gboolean rewrite_folder(const char *from, const char *to, GError **error);

/* The tests' own name for their database, and ours for when that is taken. The two are equally
 * long, so that tables in the output keep their widths. */
#define REWRITE_DATABASE "regression"
#define REWRITE_ALIAS "pglab_regr"

/* If `database` is the alias, puts it in the scripts and outputs of a rewritten folder. */
gboolean rewrite_database(const char *folder, const char *database, GError **error);
