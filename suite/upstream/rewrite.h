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
