#include "stacks/routes/proxy.h"

#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/program.h"

typedef struct {
    Node *node;
    const char *conninfo;
    guint instances;
} ProxyCheck;

gboolean proxy_prepare(Deployment *deployment, const char *name, const char *version_flag,
                       GError **error) {
    g_autofree char *program = program_require(deployment, NULL, name, name, error);
    return program && program_ask_version(deployment, name, STRV(program, version_flag), error);
}

/* A balancer that has not checked every instance yet still takes them in turn. */
static gboolean leads_to_writers(gpointer data, GError **why_not) {
    const ProxyCheck *trial = data;
    g_autofree char *conninfo =
        g_strconcat(trial->conninfo, " target_session_attrs=read-write", NULL);
    for (guint i = 0; i < trial->instances; i++) {
        g_autoptr(json_t) rows = node_sql(trial->node, conninfo, "SELECT 1", SECONDS(5), why_not);
        if (!rows)
            return FALSE;
    }
    return TRUE;
}

gboolean proxy_start(Node *node, const char *name, const char *const *args, const char *config,
                     GError **error) {
    /* Not on the node's disk, so that a disk fault is the database's alone. */
    g_autofree char *path = g_build_filename("/tmp/router", name, NULL);
    g_autofree char *program = process_find(name);
    g_auto(GStrv) head = program_argv(STRV(program), args);
    g_auto(GStrv) argv = program_argv((const char *const *)head, STRV(path));
    NodeCommand command = {.argv = (const char *const *)argv};
    return node_write_file(node, path, config, FALSE, error) &&
           node_start_service(node, name, PART_ROUTER, &command, error);
}

char *proxy_await(Deployment *deployment, Node *node, const char *name, GError **error) {
    g_autofree char *conninfo =
        g_strdup_printf("%s host=" PROXY_ADDRESS " port=%d", deployment->login, PROXY_PORT);
    g_autoptr(GPtrArray) databases = site_databases(deployment->site);
    ProxyCheck trial = {node, conninfo, databases->len};
    return loop_until(name, leads_to_writers, &trial, MILLIS(100), SECONDS(60), error)
               ? g_steal_pointer(&conninfo)
               : NULL;
}
