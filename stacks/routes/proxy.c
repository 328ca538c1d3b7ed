#include "stacks/routes/proxy.h"

#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/program.h"

typedef struct {
    Node *node;
    const char *conninfo;
    guint instances;
} Trial;

gboolean proxy_prepare(Deployment *deployment, const char *name, const char *version_flag,
                       GError **error) {
    g_autofree char *program = program_require(deployment, NULL, name, name, error);
    return program && program_ask_version(deployment, name, STRV(program, version_flag), error);
}

/* A balancer that has not checked every instance yet still takes them in turn. */
static gboolean leads_to_writers(gpointer data, GError **why_not) {
    const Trial *trial = data;
    g_autofree char *conninfo =
        g_strconcat(trial->conninfo, " target_session_attrs=read-write", NULL);
    for (guint i = 0; i < trial->instances; i++) {
        g_autoptr(json_t) rows = node_sql(trial->node, conninfo, "SELECT 1", SECONDS(5), why_not);
        if (!rows)
            return FALSE;
    }
    return TRUE;
}

char *proxy_start(Deployment *deployment, Node *node, const char *name, const char *const *args,
                  const char *config, GError **error) {
    g_autofree char *program = process_find(name);
    g_auto(GStrv) argv = program_argv(STRV(program), args);
    NodeCommand command = {.argv = (const char *const *)argv};

    g_autofree char *conninfo =
        g_strconcat(deployment->login, " host=127.0.0.1 port=" PROXY_PORT, NULL);
    g_autoptr(GPtrArray) databases = site_databases(deployment->site);
    Trial trial = {node, conninfo, databases->len};
    if (!node_write_file(node, PROXY_CONFIG, config, FALSE, error) ||
        !node_start_service(node, name, PART_ROUTER, &command, error) ||
        !loop_until(name, leads_to_writers, &trial, MILLIS(100), SECONDS(60), error))
        return NULL;
    return g_steal_pointer(&conninfo);
}
