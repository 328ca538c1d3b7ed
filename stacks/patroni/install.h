/* The Patroni that the local site runs: a release from PyPI, kept in the cache, or the user's own.
 */
#pragma once

#include <glib.h>

#define PATRONI_DEFAULT_VERSION "4.1.6"

typedef struct {
    char *version;
    char **argv; /* to which the configuration file is added */
    char **env;
    char **folders; /* which it needs to read */
    char *python;   /* an interpreter that, with `env`, imports it */
    gboolean is_release, is_installed;
} PatroniProgram;

/* `choice` is a release or the path of a patroni program. A release is installed if need be,
 * or with `dry_run` only checked to be installable. `store` is the section of its control store. */
gboolean patroni_program_find(const char *choice, const char *store, gboolean dry_run,
                              PatroniProgram *program, GError **error);
void patroni_program_clear(PatroniProgram *program);
