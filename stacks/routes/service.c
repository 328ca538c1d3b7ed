/* A read-write address that each node translates for itself, so that it goes stale in a partition
 * as a Kubernetes Service does. */
#include "stacks/routes/service.h"

#include "common/text.h"
#include "stacks/routes/login.h"

enum { CLOSED_PORT = 1 };

/* Address translation is chosen by a connection's first packet. So with no primary, a closed port
 * refuses new connections and leaves open ones alone: resetting those would hide a split brain. */
Call *service_move(Deployment *deployment, Node *node, const char *address, const char *more) {
    gboolean routed = address && *address;
    g_autofree char *rules =
        g_strdup_printf("*nat\n-F OUTPUT\n"
                        "-A OUTPUT -d " SERVICE_ADDRESS " -p tcp -j DNAT --to-destination %s:%d\n"
                        "COMMIT\n%s",
                        routed ? address : node->address,
                        routed ? deployment_sql_port(deployment) : CLOSED_PORT, more);
    NodeCommand restore = {
        .argv = STRV("iptables-restore", "--noflush"), .input = rules, .privileged = TRUE};
    return node_begin_exec(node, &restore, SECONDS(10));
}

Call *service_follow(Deployment *deployment, Node *node, const char *address) {
    return service_move(deployment, node, address, "");
}

char *service_start_route(Deployment *deployment, Node *node, const Claims *claims,
                          GError **error) {
    Call *call =
        service_follow(deployment, node, claims->primary ? claims->primary->address : NULL);
    g_autoptr(json_t) moved = call_finish(call, SECONDS(20), error);
    if (!moved)
        return NULL;
    return deployment_conninfo(deployment->login, SERVICE_ADDRESS);
}

const Route route_service = {
    .name = "service",
    .summary = "a read-write address that goes stale on a node that is cut off",
    .start = service_start_route,
    .follow = service_follow,
};
