#include "stacks/postgres/upgrade.h"

#include "common/conda.h"
#include "common/error.h"
#include "common/text.h"
#include "stacks/postgres/streaming.h"
#include "stacks/program.h"

static gboolean is_of(const char *version, const char *release) {
    return g_str_has_prefix(version, release) && !g_ascii_isdigit(version[strlen(release)]);
}

static Postgres *find(const Deployment *deployment, const char *release, GError **error) {
    const char *bindir = json_text_at(deployment->site->options, "upgrade-bindir");
    if (bindir)
        return postgres_find(bindir, 0, error);
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = conda_package("postgresql", release, conda_is_available(), &failure);
    if (folder)
        return postgres_find(folder, 0, error);
    if (g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    error_set(error, ERROR_INPUT, "PostgreSQL %s cannot be fetched from conda-forge: %s", release,
              failure ? failure->message : "micromamba is not installed");
    error_hint(error, "give the folder of its programs with --upgrade-bindir");
    return NULL;
}

json_t *upgrade_find_postgres(Deployment *deployment, const char *release, GError **error) {
    const char *running = json_text_at(deployment->versions, "postgres");
    g_autofree char *major = g_strndup(release, strcspn(release, "."));
    if (!is_of(running, major)) {
        error_set(error, ERROR_INPUT,
                  "the cluster runs PostgreSQL %s, and a rolling upgrade stays within one major",
                  running);
        return NULL;
    }
    g_autoptr(Postgres) postgres = find(deployment, release, error);
    if (!postgres)
        return NULL;
    if (!is_of(postgres->version, release)) {
        error_set(error, ERROR_INPUT, "%s has PostgreSQL %s, not %s", postgres->bindir,
                  postgres->version, release);
        return NULL;
    }
    g_autofree char *server = g_build_filename(postgres->bindir, "postgres", NULL);
    program_expose(deployment, server);
    return json_pack("{so so}", "version", json_text(postgres->version), "bindir",
                     json_text(postgres->bindir));
}

static json_t *find_release(Deployment *deployment, const char *program G_GNUC_UNUSED,
                            const char *release, GError **error) {
    return upgrade_find_postgres(deployment, release, error);
}

static gboolean apply(Deployment *deployment, Node *node, const json_t *found, GError **error) {
    Streaming *streaming = streaming_of(deployment);
    Postgres upgraded = *streaming->postgres;
    upgraded.bindir = (char *)json_text_at(found, "postgres.bindir");
    upgraded.version = (char *)json_text_at(found, "postgres.version");
    guint index = 0;
    g_ptr_array_find(deployment->site->nodes, node, &index);
    streaming->upgraded[index] = upgraded;
    return streaming_restart(deployment, node, error);
}

const Upgrading upgrade_by_restart = {STRV("postgres"), find_release, apply};
