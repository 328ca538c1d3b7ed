/* Unified diffs, cut to a size that a report can hold. */
#pragma once

#include <glib.h>

/* The hunks, without the two lines of file names; "" if the two are the same. */
char *diff_files(const char *expected, const char *actual, GError **error);
char *diff_texts(const char *expected, const char *actual, GError **error);

/* The same from what diff(1) has already printed. */
char *diff_hunks(const char *output);

/* The first removed and the first added line, as one line for people. */
char *diff_summary(const char *diff);

/* The first added line that is a server's error and has not merely moved, or NULL. */
char *diff_new_error(const char *diff);
