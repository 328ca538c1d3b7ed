/* A library that a fault has preloaded into a node's programs, and the file that steers it. */
#pragma once

#include "common/json.h"

/* Copies the shipped `library` beside `state_file`, and has every later unprivileged program load
 * it. Returns that file, new and mapped: `size` bytes of zeroes. */
gpointer preload_install(const char *library, const char *state_file, size_t size, GError **error);

/* Fails unless each process that `wanted` names, as for procfs_find, has mapped the file. */
gboolean preload_check(const json_t *wanted, const char *state_file, GError **error);
