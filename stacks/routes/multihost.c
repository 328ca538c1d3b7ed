/* No router: libpq tries each instance in turn, and takes the first that accepts writes. */
#include "stacks/routes/multihost.h"

char *multihost_conninfo(const Deployment *deployment, const Claims *claims) {
    GString *conninfo = g_string_new(deployment->login);
    for (int i = 0; i < claims->count; i++)
        g_string_append_printf(conninfo, "%s%s", i ? "," : " host=", claims->instances[i].address);
    g_string_append_printf(conninfo, " port=%d target_session_attrs=read-write connect_timeout=2",
                           deployment_sql_port(deployment));
    return g_string_free(conninfo, FALSE);
}

static char *start(Deployment *deployment, Node *node G_GNUC_UNUSED, const Claims *claims,
                   GError **error G_GNUC_UNUSED) {
    return multihost_conninfo(deployment, claims);
}

const Route route_multihost = {
    .name = "multihost",
    .summary = "libpq's list of hosts, with target_session_attrs=read-write",
    .start = start,
};
