#include "stacks/routes/login.h"

#include "common/pq.h"

char *login_field(const Deployment *deployment, const char *keyword) {
    g_autofree char *conninfo = deployment_conninfo(deployment->login, "");
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    char *value = g_strdup(pq_option(options, keyword));
    PQconninfoFree(options);
    return value;
}

int login_port(const Deployment *deployment) {
    g_autofree char *port = login_field(deployment, "port");
    return (int)g_ascii_strtoll(port, NULL, 10);
}
