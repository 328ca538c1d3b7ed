/* A PostgreSQL of each major: installed, fetched from conda-forge, or built from its source. */
#pragma once

#include "common/postgres.h"

/* A server that claims none of these majors is compared with the usual one. */
enum { RELEASE_OLDEST = 14, RELEASE_USUAL = 18, RELEASE_NEWEST = 19 };

gboolean release_is_known(int major);

/* Of a known major, from suite/data/pins.yaml: "18.6". `packaged` may be NULL. */
const char *release_pin(int major, gboolean *packaged);

/* The one in `bindir` or $PGLAB_PG_BINDIR if either is given. Otherwise the one that was built,
 * else an installed one, else the pinned package, which is fetched if `fetch` allows. A `major` of
 * 0 takes the newest installed. */
Postgres *release_find(const char *bindir, int major, gboolean fetch, GError **error);

/* Builds `release` into the cache, where it becomes its major's. `source` is corpus_find's. A build
 * that was interrupted goes on where it was. */
Postgres *release_build(const char *release, const char *source, GError **error);
