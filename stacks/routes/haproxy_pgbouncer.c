/* HAProxy beside the clients, in front of a PgBouncer beside each instance. The health checks go
 * past the poolers, so HAProxy does not see one die. */
#include "stacks/routes/proxy.h"

static gboolean prepare(Deployment *deployment, GError **error) {
    return route_haproxy.prepare(deployment, error) && route_pgbouncer.prepare(deployment, error);
}

static char *start(Deployment *deployment, Node *node, const Claims *claims, GError **error) {
    /* The first node's HAProxy already needs every pooler. */
    for (int i = 0; node == claims->instances[0].node && i < claims->count; i++) {
        const Instance *instance = &claims->instances[i];
        if (!pgbouncer_start(deployment, instance->node, instance->address, instance->address,
                             error))
            return NULL;
    }
    return haproxy_start(deployment, node, claims, PROXY_PORT, error)
               ? proxy_await(deployment, node, "haproxy", error)
               : NULL;
}

const Route route_haproxy_pgbouncer = {
    .name = "haproxy-pgbouncer",
    .summary = "HAProxy beside the clients, in front of a PgBouncer beside each instance",
    .pools = TRUE,
    .prepare = prepare,
    .start = start,
};
