/* PostgreSQL's own tests: the part of a release's source that holds them, fetched and cached. */
#pragma once

#include <glib.h>

typedef struct {
    /* Has src/test/regress, src/test/isolation, src/test/modules/libpq_pipeline and contrib. */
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
