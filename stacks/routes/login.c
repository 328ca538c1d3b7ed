#include "stacks/routes/login.h"

#include "common/pq.h"

char *login_field(const Deployment *deployment, const char *keyword) {
    g_autofree char *conninfo = deployment_conninfo(deployment->login, "");
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    char *value = g_strdup(pq_option(options, keyword));
    PQconninfoFree(options);
    return value;
}
