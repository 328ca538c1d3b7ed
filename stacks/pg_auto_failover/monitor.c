#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/pg_auto_failover/formation.h"

#define WRITABLE "('single', 'primary', 'wait_primary', 'join_primary', 'apply_settings')"
#define PATIENCE SECONDS(180)
#define ORDER_PATIENCE SECONDS(30)

/* In wait_primary, commits wait for nobody, whatever the standbys' own states are. */
static const char nodes_sql[] =
    "SELECT nodename, reportedstate, goalstate, "
    "reportedstate IN " WRITABLE " AND goalstate IN " WRITABLE " AS leads, "
    "replicationquorum AND goalstate = 'secondary' AND NOT EXISTS (SELECT FROM "
    "pgautofailover.node WHERE reportedstate = 'wait_primary' AND goalstate IN " WRITABLE
    ") AS synchronous, "
    "reportedstate = goalstate AND goalstate IN ('single', 'primary', 'secondary') AS settled "
    "FROM pgautofailover.node";

static Node *monitor_of(const Deployment *deployment) {
    return site_node(deployment->site, "control");
}

static char *conninfo_of(const Node *monitor) {
    return deployment_conninfo(
        "user=postgres dbname=pg_auto_failover sslmode=disable gssencmode=disable",
        monitor->address);
}

static json_t *ask(const Deployment *deployment, const char *sql, Micros timeout, GError **error) {
    g_autofree char *conninfo = conninfo_of(monitor_of(deployment));
    return node_sql(monitor_of(deployment), conninfo, sql, timeout, error);
}

json_t *monitor_sql(const Deployment *deployment, const char *sql, GError **error) {
    return ask(deployment, sql, POLL_TIMEOUT, error);
}

static gboolean is_true(const json_t *row, const char *column) {
    return g_strcmp0(json_text_at(row, column), "t") == 0;
}

static json_t *row_of(const json_t *rows, const Node *node) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (g_strcmp0(json_text_at(json_array_get(rows, i), "nodename"), node->name) == 0)
            return json_array_get(rows, i);
    return NULL;
}

static Call *ask_for_nodes(Node *monitor, gpointer unused G_GNUC_UNUSED) {
    g_autofree char *conninfo = conninfo_of(monitor);
    return node_begin_poll_sql(monitor, conninfo, nodes_sql, POLL_TIMEOUT);
}

static void answer_claims(const json_t *answers, const GError *error, gpointer deployment) {
    const json_t *rows = json_array_get(answers, 0);
    if (json_is_null(rows)) {
        claims_answer(deployment, NULL, error);
        return;
    }
    Claims claims;
    claims_init(&claims, deployment);
    claims.sources[claims.source_count++] = (ClaimSource){monitor_of(deployment), STACK_SQL_PORT};
    for (int i = 0; i < claims.count; i++) {
        Instance *instance = &claims.instances[i];
        instance->primary = is_true(row_of(rows, instance->node), "leads");
        instance->synchronous = is_true(row_of(rows, instance->node), "synchronous");
        if (instance->primary)
            claims.primary = instance->node;
    }
    claims_answer(deployment, &claims, NULL);
}

void monitor_claims(Deployment *deployment) {
    Formation *formation = deployment->state;
    if (!formation->poll)
        formation->poll =
            poll_new(site_controls(deployment->site), ask_for_nodes, answer_claims, deployment);
    poll_begin(formation->poll);
}

typedef struct {
    Deployment *deployment;
    int nodes;
    const Node *primary; /* NULL for any */
} MonitorGoal;

static gboolean reached(gpointer data, GError **why_not) {
    const MonitorGoal *goal = data;
    g_autoptr(json_t) rows = monitor_sql(goal->deployment, nodes_sql, why_not);
    if (!rows)
        return FALSE;
    if ((int)json_array_size(rows) != goal->nodes)
        return error_set(why_not, ERROR_FAILED, "the monitor knows %zu nodes, not %d",
                         json_array_size(rows), goal->nodes);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_true(row, "settled"))
            return error_set(why_not, ERROR_FAILED, "%s is in the state %s, with the goal %s",
                             json_text_at(row, "nodename"), json_text_at(row, "reportedstate"),
                             json_text_at(row, "goalstate"));
    }
    return !goal->primary || is_true(row_of(rows, goal->primary), "leads") ||
           error_set(why_not, ERROR_FAILED, "%s is not the primary", goal->primary->name);
}

gboolean monitor_converged(Deployment *deployment, GError **why_not) {
    const Formation *formation = deployment->state;
    return reached(&(MonitorGoal){deployment, formation->streaming.instances, NULL}, why_not) &&
           streaming_whole(deployment, &formation->streaming, why_not);
}

gboolean monitor_await(Deployment *deployment, int nodes, GError **error) {
    return loop_until("the formation", reached, &(MonitorGoal){deployment, nodes, NULL},
                      MILLIS(200), PATIENCE, error);
}

typedef struct {
    const Deployment *deployment;
    const char *sql;
    Micros patience;
} MonitorOrder;

/* An order may wait a second for a deadlock with a keeper's report to be broken. If we hung up, the
 * monitor would still carry it out, and refuse the next try. */
static gboolean is_taken(gpointer data, GError **why_not) {
    const MonitorOrder *order = data;
    g_autoptr(json_t) rows = ask(order->deployment, order->sql, order->patience, why_not);
    return rows != NULL;
}

/* The monitor refuses an order while the primary is between two states. */
G_GNUC_PRINTF(4, 5)
static gboolean give_order(const Deployment *deployment, Micros patience, GError **error,
                           const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *sql = g_strdup_vprintf(format, args);
    va_end(args);
    return loop_until("the monitor to take an order", is_taken,
                      &(MonitorOrder){deployment, sql, patience}, MILLIS(500), patience, error);
}

static gboolean set_number(const Deployment *deployment, int number, GError **error) {
    return give_order(deployment, ORDER_PATIENCE, error,
                      "SELECT pgautofailover.set_formation_number_sync_standbys('default', %d) "
                      "FROM pgautofailover.formation WHERE number_sync_standbys <> %d",
                      number, number);
}

gboolean monitor_apply_replication(Deployment *deployment, GError **error) {
    Formation *formation = deployment->state;
    gboolean quorum = formation->replication_quorum;
    formation->streaming.synchronous =
        quorum ? MIN(MAX(formation->number_sync_standbys, 1), formation->streaming.instances - 1)
               : 0;
    /* The monitor wants more nodes in the quorum than the number, at every moment. */
    gboolean ok = quorum || set_number(deployment, 0, error);
    for (int i = 1; ok && i <= formation->streaming.instances; i++)
        ok = give_order(
            deployment, ORDER_PATIENCE, error,
            "SELECT pgautofailover.set_node_replication_quorum('default', nodename, %d::bool) "
            "FROM pgautofailover.node WHERE nodename = 'n%d' AND replicationquorum <> %d::bool",
            quorum, i, quorum);
    return ok && set_number(deployment, formation->number_sync_standbys, error);
}

/* A refusal that outlasts a change of state is the monitor's answer. */
gboolean monitor_switchover(Deployment *deployment, Node *to, GError **error) {
    return give_order(deployment, SECONDS(5), error,
                      "SELECT pgautofailover.perform_promotion('default', '%s')", to->name);
}

gboolean monitor_await_switchover(Deployment *deployment, Node *to, GError **error) {
    const Formation *formation = deployment->state;
    return loop_until("the switchover", reached,
                      &(MonitorGoal){deployment, formation->streaming.instances, to}, MILLIS(200),
                      PATIENCE, error);
}

static guint bit_of(const char *name) {
    return 1U << g_ascii_digit_value(name[1]);
}

static void on_returned(json_t *rows, const GError *error G_GNUC_UNUSED, gpointer data) {
    Formation *formation = data;
    formation->return_call = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        formation->returning &= ~bit_of(json_text_at(json_array_get(rows, i), "nodename"));
    if (!formation->returning)
        loop_cancel(&formation->return_timer);
}

/* The monitor ends a maintenance only once it has fully begun, so this is tried until then. */
static gboolean end_maintenance(gpointer data) {
    const Deployment *deployment = data;
    Formation *formation = deployment->state;
    if (formation->return_call)
        return G_SOURCE_CONTINUE;
    g_autofree char *conninfo = conninfo_of(monitor_of(deployment));
    g_autofree char *sql = g_strdup_printf(
        "SELECT nodename, pgautofailover.stop_maintenance(nodeid) FROM pgautofailover.node WHERE "
        "reportedstate = 'maintenance' AND goalstate = 'maintenance' AND (%u >> substr(nodename, "
        "2)::int) & 1 = 1",
        formation->returning);
    formation->return_call = node_begin_sql(monitor_of(deployment), conninfo, sql, POLL_TIMEOUT);
    call_then(formation->return_call, 2 * POLL_TIMEOUT, on_returned, formation);
    return G_SOURCE_CONTINUE;
}

gboolean monitor_maintenance(Deployment *deployment, Node *node, gboolean on, GError **error) {
    Formation *formation = deployment->state;
    if (!node->database)
        return error_set(error, ERROR_FAILED,
                         "the monitor has no maintenance; name a database node");
    if (on) {
        formation->returning &= ~bit_of(node->name);
        return give_order(deployment, ORDER_PATIENCE, error,
                          "SELECT pgautofailover.start_maintenance(nodeid) FROM "
                          "pgautofailover.node WHERE nodename = '%s'",
                          node->name);
    }
    formation->returning |= bit_of(node->name);
    if (!formation->return_timer)
        formation->return_timer = loop_every(MILLIS(500), end_maintenance, deployment);
    end_maintenance(deployment);
    return TRUE;
}

void monitor_clear(Formation *formation) {
    g_clear_pointer(&formation->poll, poll_free);
    g_clear_pointer(&formation->return_call, call_forget);
    loop_cancel(&formation->return_timer);
}
