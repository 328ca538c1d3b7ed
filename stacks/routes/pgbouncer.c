/* PgBouncer in front of the read-write address, as an operator's pooler stands in front of its
 * Service. Pooled connections stay with an old primary after the address has moved. */
#include "common/text.h"
#include "stacks/routes/proxy.h"
#include "stacks/routes/service.h"

static gboolean prepare(Deployment *deployment, GError **error) {
    return proxy_prepare(deployment, "pgbouncer", "--version", error);
}

gboolean pgbouncer_start(Deployment *deployment, Node *node, const char *listen, const char *server,
                         GError **error) {
    g_autofree char *user = login_field(deployment, "user");
    /* The pool has room for all the lab's clients, which would otherwise starve each other. */
    g_autofree char *config =
        g_strdup_printf("[databases]\n* = host=%s port=%d user=%s\n"
                        "[pgbouncer]\nlisten_addr = %s\nlisten_port = %d\n"
                        "unix_socket_dir =\nauth_type = any\npool_mode = session\n"
                        "max_client_conn = 500\ndefault_pool_size = 500\n"
                        "log_connections = 0\nlog_disconnections = 0\n",
                        server, deployment_sql_port(deployment), user, listen, PROXY_PORT);
    return proxy_start(node, "pgbouncer", STRV(NULL), config, error);
}

static char *start(Deployment *deployment, Node *node, const Claims *claims, GError **error) {
    g_autofree char *direct = service_start_route(deployment, node, claims, error);
    return direct && pgbouncer_start(deployment, node, PROXY_ADDRESS, SERVICE_ADDRESS, error)
               ? proxy_await(deployment, node, "pgbouncer", error)
               : NULL;
}

const Route route_pgbouncer = {
    .name = "pgbouncer",
    .summary = "PgBouncer beside the clients, in front of the read-write address",
    .pools = TRUE,
    .prepare = prepare,
    .start = start,
    .follow = service_follow,
};
