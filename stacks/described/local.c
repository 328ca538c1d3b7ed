/* A described server on the local site: this machine's programs, run on each node. */
#include "common/text.h"
#include "stacks/described/described.h"
#include "stacks/described/server.h"
#include "stacks/program.h"

static gboolean prepare(Deployment *deployment, GError **error) {
    g_auto(GStrv) programs = server_find_programs(deployment, error);
    for (char **path = programs; path && *path; path++)
        program_expose(deployment, *path);
    return programs != NULL;
}

static char *dir(const Node *node) {
    return g_strdup(node->dir);
}

static gboolean put_files(Deployment *deployment G_GNUC_UNUSED, Node *node, json_t *files,
                          GError **error) {
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach (files, name, text) {
        g_autofree char *path = g_build_filename(node->dir, name, NULL);
        /* A loss of power must not take the lab's own files. */
        if (!node_write_file(node, path, json_string_value(text), FALSE, error) ||
            !program_run(node, STRV("sync", path, node->dir), SECONDS(30), error))
            return FALSE;
    }
    return TRUE;
}

static NodeCommand resolve(const Deployment *deployment, char **argv) {
    char *path = server_find_program(deployment, argv[0]);
    if (path) {
        g_free(argv[0]);
        argv[0] = path;
    }
    return (NodeCommand){.argv = (const char *const *)argv};
}

static char *run(Deployment *deployment, Node *node, char **argv, GError **error) {
    NodeCommand command = resolve(deployment, argv);
    return node_exec(node, &command, SECONDS(300), error);
}

static gboolean serve(Deployment *deployment, Node *node, char **argv, GError **error) {
    return deployment_start(deployment, node, "server", PART_POSTGRES, resolve(deployment, argv),
                            error);
}

static gboolean plan(Deployment *deployment, GError **error) {
    static const Launcher launcher = {
        .prepare = prepare, .dir = dir, .put_files = put_files, .run = run, .serve = serve};
    return server_plan(deployment, &launcher, error);
}

const DescribedStack described_rupg_local = {
    .stack = {
        .name = "rupg",
        .site = "local",
        .summary = "rupg, a PostgreSQL-compatible server, from a description",
        .clusters = DESCRIBED_RUPG_CLUSTERS,
        .options = (const Option[]){DESCRIBED_BINDIR_OPTION, {0}},
        .rewind_pattern = "pg_rewind",
        .plan = plan,
        .prepare = server_prepare,
        .deploy = server_deploy,
        .read_settings = server_read_settings,
        .claims = server_claims,
        .converged = server_converged,
        .destroy = server_destroy,
    }};
