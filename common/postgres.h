/* Finding an installed PostgreSQL, and the user that may run it. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    char *bindir;
    char *version; /* "15.18" */
    int major;
} Postgres;

/* The one in `bindir` (or its bin/) if that is given, else in $PGLAB_PG_BINDIR, else Debian's
 * newest, else the one on PATH. A `major` other than 0 must match. */
Postgres *postgres_find(const char *bindir, int major, GError **error);
void postgres_free(Postgres *postgres);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Postgres, postgres_free)

/* PostgreSQL refuses to run as root, so root runs it as "nobody". */
enum { POSTGRES_UID = 65534, POSTGRES_GID = 65534 };

/* A ProcessSpec's in_child: becomes that user if the caller is root. */
void postgres_drop_root(gpointer unused);
