/* The files that verbs read: the user's, and those shipped in oracle/data. */
#pragma once

#include "oracle/script.h"

#define ORACLE_DATA "oracle/data/"

/* "-" is standard input. */
char *input_text(const char *path, GError **error);
Script *input_script(const char *path, GError **error);

/* `path` is below the data folder, and must be there. */
char *input_shipped(const char *path);
Script *input_shipped_script(const char *path);

/* The paths, each folder among them replaced by the files below it that end in one of `suffixes`.
 * The suffix "" stands for a name with no dot. */
char **input_expand(const char *const *paths, const char *const *suffixes, GError **error);
