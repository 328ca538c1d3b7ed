/* A release's source, which holds PostgreSQL's own tests, fetched and cached. */
#pragma once

#include <glib.h>

typedef struct {
    char *root;
    char *version;      /* "15.18" */
    const char *origin; /* for the report */
} Corpus;

/* The tests of `version` ("15.18"), or else of another release of its major: check what you got.
 * `source` is "debian", "postgresql.org", an unpacked source tree or its tarball. NULL means
 * $PGLAB_CORPUS, or else both of the first two. */
Corpus *corpus_find(const char *version, const char *source, GError **error);
void corpus_free(Corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Corpus, corpus_free)
