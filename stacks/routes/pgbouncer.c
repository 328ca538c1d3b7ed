/* PgBouncer in front of the read-write address, as an operator's pooler stands in front of its
 * Service. Pooled connections stay with an old primary after the address has moved. */
#include "common/text.h"
#include "stacks/routes/proxy.h"
#include "stacks/routes/service.h"

static gboolean prepare(Deployment *deployment, GError **error) {
    return proxy_prepare(deployment, "pgbouncer", "--version", error);
}

static char *start(Deployment *deployment, Node *node, const Claims *claims, GError **error) {
    g_autofree char *direct = route_service.start(deployment, node, claims, error);
    if (!direct)
        return NULL;
    g_autofree char *user = login_field(deployment, "user");
    /* The pool has room for all the lab's clients, which would otherwise starve each other. */
    g_autofree char *config =
        g_strdup_printf("[databases]\n* = host=" SERVICE_ADDRESS " port=%d user=%s\n"
                        "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = " PROXY_PORT "\n"
                        "unix_socket_dir =\nauth_type = any\npool_mode = session\n"
                        "max_client_conn = 500\ndefault_pool_size = 500\n"
                        "log_connections = 0\nlog_disconnections = 0\n",
                        deployment_sql_port(deployment), user);
    return proxy_start(deployment, node, "pgbouncer", STRV(PROXY_CONFIG), config, error);
}

const Route route_pgbouncer = {
    .name = "pgbouncer",
    .summary = "PgBouncer beside the clients, in front of the read-write address",
    .prepare = prepare,
    .start = start,
    .follow = service_follow,
};
