/* The site's own agent operations, as the runner calls them. */
#include "site/node.h"

#include "common/error.h"
#include "common/loop.h"
#include "site/agent.h"

/* The agent keeps the deadline; the margin is for its answer to arrive. */
#define MARGIN SECONDS(10)

const char *const restart_names[] = {"no", "on-failure", "always", NULL};

json_t *node_call(Node *node, const char *op, json_t *args, Micros timeout, GError **error) {
    return call_finish(node_begin(node, op, args), timeout, error);
}

gboolean node_do(Node *node, const char *op, json_t *args, GError **error) {
    g_autoptr(json_t) result = node_call(node, op, args, SECONDS(60), error);
    return result != NULL;
}

static json_t *command_args(const NodeCommand *command) {
    return json_pack("{so so so sb}", "argv", json_from_strv(command->argv), "env",
                     json_from_strv(command->env), "input", json_text(command->input), "privileged",
                     command->privileged);
}

static Call *begin_timed(Node *node, const char *op, json_t *args, Micros timeout) {
    json_object_set_new(args, "timeout", json_integer(timeout));
    return node_begin(node, op, args);
}

Call *node_begin_exec(Node *node, const NodeCommand *command, Micros timeout) {
    return begin_timed(node, "exec", command_args(command), timeout);
}

char *node_exec(Node *node, const NodeCommand *command, Micros timeout, GError **error) {
    g_autoptr(json_t) result =
        call_finish(node_begin_exec(node, command, timeout), timeout + MARGIN, error);
    return g_strdup(json_text_at(result, "out"));
}

gboolean node_start_service(Node *node, const char *name, const char *part,
                            const NodeCommand *command, GError **error) {
    json_t *args = command_args(command);
    json_object_set_new(args, "name", json_text(name));
    json_object_set_new(args, "part", json_text(part));
    json_put(args, "restart.when", json_integer(command->restart.when));
    json_put(args, "restart.delay", json_integer(command->restart.delay));
    json_put(args, "restart.unlimited", json_boolean(command->restart.unlimited));
    return node_do(node, "start_service", args, error);
}

gboolean node_expect_end(Node *node, const char *name, gboolean expected, GError **error) {
    return node_do(node, "expect_end", json_pack("{ss sb}", "name", name, "expected", expected),
                   error);
}

typedef struct {
    Node *node;
    const char *name;
} Stopping;

static gboolean has_stopped(gpointer data, GError **why_not) {
    const Stopping *stopping = data;
    g_autoptr(json_t) answer = node_call(
        stopping->node, "service_runs", json_pack("{ss}", "name", stopping->name), MARGIN, why_not);
    return json_is_false(json_at(answer, "runs"));
}

gboolean node_stop_service(Node *node, const char *name, Micros timeout, GError **error) {
    return node_do(node, "terminate", json_pack("{ss}", "name", name), error) &&
           loop_until("the service to stop", has_stopped, &(Stopping){node, name}, MILLIS(50),
                      timeout, error);
}

gboolean node_revive(Node *node, const char *part, GError **error) {
    return node_do(node, "revive", json_pack("{ss}", "part", part), error);
}

gboolean node_write_file(Node *node, const char *path, const char *text, gboolean append,
                         GError **error) {
    return node_do(
        node, "write_file",
        json_pack("{so so sb}", "path", json_text(path), "text", json_text(text), "append", append),
        error);
}

static json_t *sql_args(const char *conninfo, const char *sql, AgentSession session) {
    return json_pack("{so so si}", "conninfo", json_text(conninfo), "sql", json_text(sql),
                     "session", session);
}

Call *node_begin_sql(Node *node, const char *conninfo, const char *sql, Micros timeout) {
    return begin_timed(node, "sql", sql_args(conninfo, sql, SESSION_NEW), timeout);
}

Call *node_begin_kept_sql(Node *node, const char *conninfo, const char *sql, Micros timeout) {
    return begin_timed(node, "sql", sql_args(conninfo, sql, SESSION_KEPT), timeout);
}

Call *node_begin_poll_sql(Node *node, const char *conninfo, const char *sql, Micros timeout) {
    return begin_timed(node, "sql", sql_args(conninfo, sql, SESSION_PREPARED), timeout);
}

json_t *node_sql(Node *node, const char *conninfo, const char *sql, Micros timeout,
                 GError **error) {
    return call_finish(node_begin_sql(node, conninfo, sql, timeout), timeout + MARGIN, error);
}

json_t *node_poll_sql(Node *node, const char *conninfo, const char *sql, Micros timeout,
                      GError **error) {
    return call_finish(node_begin_poll_sql(node, conninfo, sql, timeout), timeout + MARGIN, error);
}

static json_t *http_args(const char *method, const char *url, json_t *body) {
    return json_pack("{ss so so*}", "method", method, "url", json_text(url), "body", body);
}

Call *node_begin_http(Node *node, const char *method, const char *url, json_t *body,
                      Micros timeout) {
    return begin_timed(node, "http", http_args(method, url, body), timeout);
}

Call *node_begin_http_stream(Node *node, const char *url, json_t *body, int lines, Micros timeout) {
    json_t *args = http_args("POST", url, body);
    json_object_set_new(args, "lines", json_integer(lines));
    return begin_timed(node, "http", args, timeout);
}

json_t *node_http(Node *node, const char *method, const char *url, json_t *body, Micros timeout,
                  GError **error) {
    return call_finish(node_begin_http(node, method, url, body, timeout), timeout + MARGIN, error);
}

Call *node_begin_reach(Node *node, const char *address, int port, Micros timeout) {
    return begin_timed(node, "reach", json_pack("{ss si}", "address", address, "port", port),
                       timeout);
}
