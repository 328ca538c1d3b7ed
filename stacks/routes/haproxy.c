/* HAProxy, which finds the primary by health checks. Its timers are those of the example that
 * Patroni ships. */
#include "common/text.h"
#include "stacks/routes/proxy.h"

static gboolean prepare(Deployment *deployment, GError **error) {
    return proxy_prepare(deployment, "haproxy", "-v", error);
}

/* Appends a string and its NUL, in hexadecimal. */
static void append_hex(GString *out, const char *text) {
    do
        g_string_append_printf(out, "%02x", (guchar)*text);
    while (*text++);
}

/* Appends a protocol message: its type, its length and `body`, all in hexadecimal. */
static void append_message(GString *config, const char *type, const GString *body) {
    g_string_append_printf(config, "%s%08zx%s", type, body->len / 2 + 4, body->str);
}

/* Logs in as the clients do, and asks what libpq asks to find a server that accepts writes. */
static void append_sql_check(GString *config, const Deployment *deployment) {
    g_autofree char *user = login_field(deployment, "user");
    g_autofree char *database = login_field(deployment, "dbname");
    g_autoptr(GString) startup = g_string_new("00030000");
    for (const char *const *word = STRV("user", user, "database", database, ""); *word; word++)
        append_hex(startup, *word);
    g_autoptr(GString) query = g_string_new(NULL);
    append_hex(query, "SHOW transaction_read_only");

    g_string_append(config, "  option tcp-check\n  tcp-check send-binary ");
    append_message(config, "", startup);
    g_string_append(config, "\n  tcp-check expect binary 5a0000000549 # ReadyForQuery\n"
                            "  tcp-check send-binary ");
    append_message(config, "51", query);
    g_string_append(config, "5800000004 # Query, Terminate\n"
                            "  tcp-check expect binary 000000036f6666 # the value \"off\"\n");
}

gboolean haproxy_start(Deployment *deployment, Node *node, const Claims *claims, int port,
                       GError **error) {
    g_autoptr(GString) config = g_string_new(NULL);
    g_string_printf(
        config,
        "global\n  maxconn 500\n  nbthread 1\n  max-spread-checks 200ms\n"
        "listen primary\n  mode tcp\n  bind " PROXY_ADDRESS ":%d\n  retries 2\n"
        "  timeout connect 4s\n  timeout check 5s\n  timeout client 30m\n  timeout server 30m\n"
        "  default-server inter 3s fall 3 rise 2 on-marked-down shutdown-sessions\n",
        PROXY_PORT);
    const Stack *stack = deployment->stack;
    if (stack->probe_path)
        g_string_append_printf(config, "  option httpchk GET %s\n  http-check expect status 200\n",
                               stack->probe_path);
    else
        append_sql_check(config, deployment);
    for (int i = 0; i < claims->count; i++)
        g_string_append_printf(config, "  server %s %s:%d check port %d\n",
                               claims->instances[i].node->name, claims->instances[i].address, port,
                               stack->probe_path ? stack->probe_port
                                                 : deployment_sql_port(deployment));
    return proxy_start(node, "haproxy", STRV("-db", "-f"), config->str, error);
}

static char *start(Deployment *deployment, Node *node, const Claims *claims, GError **error) {
    return haproxy_start(deployment, node, claims, deployment_sql_port(deployment), error)
               ? proxy_await(deployment, node, "haproxy", error)
               : NULL;
}

const Route route_haproxy = {
    .name = "haproxy",
    .summary = "HAProxy beside the clients, which finds the primary by health checks",
    .prepare = prepare,
    .start = start,
};
