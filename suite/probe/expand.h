/* A probe's placeholders: {runid}, {dbname} and {user}. */
#pragma once

#include <glib.h>

typedef struct {
    const char *runid, *dbname, *user;
} Placeholders;

/* Each value is quoted to suit where it stands: in a string, in a quoted name, or bare. Fails if it
 * would end a dollar-quoted string. */
char *expand_sql(const char *sql, const Placeholders *values, GError **error);

/* With no quoting, for the text that a result is compared with. */
char *expand_text(const char *text, const Placeholders *values);
