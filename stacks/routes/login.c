#include "stacks/routes/login.h"

#include "common/pq.h"

char *login_field(const Deployment *deployment, const char *keyword) {
    return conninfo_field(deployment->login, keyword);
}

char *conninfo_field(const char *base, const char *keyword) {
    g_autofree char *conninfo = deployment_conninfo(base, "");
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    char *value = g_strdup(pq_option(options, keyword));
    PQconninfoFree(options);
    return value;
}
