#include "stacks/postgres/major.h"

#include "common/conda.h"
#include "common/error.h"
#include "common/progress.h"

enum { OLDEST = 13, FARTHEST = 20 };

static Postgres *fetch(const Deployment *deployment, int major, GError **error) {
    g_autofree char *version = g_strdup_printf("%d", major);
    gboolean install = conda_is_available() && !json_at(deployment->site->options, OPTION_DRY_RUN);
    g_autofree char *folder = conda_package("postgresql", version, install, error);
    return folder ? postgres_find(folder, major, error) : NULL;
}

/* Of two that are as near, the newer knows more of the file's parameters. */
static Postgres *nearest(int major, GError **error) {
    for (int step = 2; step <= 2 * FARTHEST; step++) {
        int other = major + (step % 2 ? -step / 2 : step / 2);
        Postgres *postgres = other >= OLDEST ? postgres_find(NULL, other, NULL) : NULL;
        if (postgres)
            return postgres;
    }
    return postgres_find(NULL, 0, error);
}

static Postgres *find_unasked(const Deployment *deployment, int major, GError **error) {
    g_autoptr(GError) why_not = NULL;
    Postgres *postgres =
        major >= OLDEST ? postgres_find(NULL, major, NULL) ?: fetch(deployment, major, &why_not)
                        : NULL;
    if (g_error_matches(why_not, PGLAB_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&why_not));
        return NULL;
    }
    if (why_not)
        progress_say("PostgreSQL %d could not be fetched, so the nearest is used", major);
    return postgres ?: nearest(major, error);
}

Postgres *major_find(Deployment *deployment, int major, GError **error) {
    const char *bindir =
        json_text_at(deployment->site->options, "pg-bindir") ?: g_getenv("PGLAB_PG_BINDIR");
    Postgres *postgres =
        bindir || !major ? postgres_find(bindir, 0, error) : find_unasked(deployment, major, error);
    if (!postgres || !major || postgres->major == major)
        return postgres;
    Arena *arena = deployment_arena(deployment);
    const char *why =
        bindir ? ", as --pg-bindir says"
        : major < OLDEST
            ? ", as a lab needs 13 or later"
            : arena_printf(arena,
                           "; for yours, apt-get install postgresql-%d from apt.postgresql.org",
                           major);
    deployment_differs(deployment,
                       (Difference){"PostgreSQL", arena_printf(arena, "is %d", major),
                                    arena_printf(arena, "is %d%s", postgres->major, why), TRUE});
    return postgres;
}
