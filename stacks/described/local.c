/* A described server on the local site: this machine's programs, run on each node. */
#include "common/error.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/described/described.h"
#include "stacks/described/server.h"
#include "stacks/program.h"

/* A path is relative to the description. A bare name is looked for in --bindir, then on PATH. */
static char *find_program(const Deployment *deployment, const char *name) {
    const Description *description = ((Server *)deployment->state)->description;
    const char *bindir = json_text_at(deployment->site->options, "bindir");
    g_autofree char *beside = g_path_get_dirname(description->root->file);
    const char *folder = strchr(name, '/') ? beside : bindir;
    if (folder) {
        g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
        g_autofree char *path = g_canonicalize_filename(name, absolute);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&path);
    }
    return strchr(name, '/') ? NULL : process_find(name);
}

static gboolean require(Deployment *deployment, const Yaml *command, GError **error) {
    const Description *description = ((Server *)deployment->state)->description;
    g_autofree char *path = command ? find_program(deployment, command->items[0]->text) : NULL;
    if (path)
        program_expose(deployment, path);
    if (path || !command)
        return TRUE;
    yaml_error(command, error, "the program %s was not found", command->items[0]->text);
    if (description->install)
        error_hint(error, "install it: %s", description->install);
    return error_hint(error, "put it on PATH, or give its folder with --bindir");
}

static gboolean prepare(Deployment *deployment, GError **error) {
    const Server *server = deployment->state;
    const Description *description = server->description;
    gboolean several = server->instances > 1;
    gboolean ok = require(deployment, description->start, error) &&
                  require(deployment, description->version, error) &&
                  (!several || (require(deployment, description->cluster_check, error) &&
                                require(deployment, description->start_joined, error)));
    const Yaml *lists[] = {description->init, description->join, description->enrol};
    for (size_t i = 0; i < (several ? G_N_ELEMENTS(lists) : 1); i++)
        for (guint j = 0; ok && lists[i] && j < lists[i]->count; j++)
            ok = require(deployment, lists[i]->items[j], error);
    return ok;
}

static char *dir(const Node *node) {
    return g_strdup(node->dir);
}

static gboolean furnish(Deployment *deployment G_GNUC_UNUSED, Node *node, json_t *files,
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
    char *path = find_program(deployment, argv[0]);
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
        .prepare = prepare, .dir = dir, .furnish = furnish, .run = run, .serve = serve};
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
