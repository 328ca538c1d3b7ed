/* The two places that PostgreSQL's source comes from. Each checks what it fetched, and gives the
 * path of a tarball in `folder`. */
#pragma once

#include <glib.h>

/* From $PGLAB_SOURCE_URL, by default postgresql.org's folder of sources. */
char *download_release(const char *version, const char *folder, GError **error);

/* Debian's source package, through this machine's own mirror and a private state for apt. Unless
 * `exact`, another release of the major will do. */
char *download_debian(const char *version, gboolean exact, const char *folder, GError **error);

/* The same for any source package of a release ("trixie"). */
char *download_debian_source(const char *package, const char *release, const char *folder,
                             GError **error);

char *download_sha256(const char *path, GError **error);
