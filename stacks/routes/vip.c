/* A virtual IP, as vip-manager or keepalived would move it. It is no address on an interface, which
 * a partition could not keep apart, but each node's own translation of it. */
#include "stacks/routes/service.h"

/* Whoever has the address now knows nothing of the connections to its former holder. */
static Call *follow(Deployment *deployment, Node *node, const char *address) {
    gboolean held = address && *address;
    g_autofree char *reset =
        g_strdup_printf("*filter\n-F OUTPUT\n-A OUTPUT -p tcp -m conntrack --ctdir ORIGINAL "
                        "--ctorigdst " SERVICE_ADDRESS "%s%s -j REJECT --reject-with tcp-reset\n"
                        "COMMIT\n",
                        held ? " ! --ctreplsrc " : "", held ? address : "");
    return service_move(deployment, node, address, reset);
}

const Route route_vip = {
    .name = "vip",
    .summary = "a virtual IP that the primary holds; connections break when it moves",
    .start = service_start_route,
    .follow = follow,
    .floats = TRUE,
};
