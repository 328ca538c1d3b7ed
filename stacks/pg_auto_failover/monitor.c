#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/pg_auto_failover/formation.h"

#define WRITABLE "('single', 'primary', 'wait_primary', 'join_primary', 'apply_settings')"
#define PATIENCE SECONDS(180)

json_t *monitor_sql(const Deployment *deployment, const char *sql, GError **error) {
    Node *control = site_node(deployment->site, "control");
    g_autofree char *conninfo = deployment_conninfo(
        "user=postgres dbname=pg_auto_failover sslmode=disable gssencmode=disable",
        control->address);
    return node_sql(control, conninfo, sql, MILLIS(1800), error);
}

static json_t *read_nodes(const Deployment *deployment, GError **error) {
    return monitor_sql(
        deployment,
        "SELECT nodename, reportedstate, goalstate, "
        "reportedstate IN " WRITABLE " AND goalstate IN " WRITABLE " AS leads, "
        "replicationquorum AND goalstate = 'secondary' AS synchronous, "
        "reportedstate = goalstate AND goalstate IN ('single', 'primary', 'secondary') AS settled "
        "FROM pgautofailover.node",
        error);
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

gboolean monitor_claims(Deployment *deployment, Claims *claims, GError **error) {
    Survey *survey = &((Formation *)deployment->state)->streaming.survey;
    if (survey_recall(survey, claims))
        return TRUE;
    g_autoptr(json_t) rows = read_nodes(deployment, error);
    if (!rows)
        return FALSE;
    claims_init(claims, deployment);
    claims->source = site_node(deployment->site, "control");
    claims->source_port = 5432;
    for (int i = 0; i < claims->count; i++) {
        Instance *instance = &claims->instances[i];
        instance->primary = is_true(row_of(rows, instance->node), "leads");
        instance->synchronous = is_true(row_of(rows, instance->node), "synchronous");
        if (instance->primary)
            claims->primary = instance->node;
    }
    survey->latest = *claims;
    survey->asked_at = clock_now();
    return TRUE;
}

typedef struct {
    Deployment *deployment;
    int nodes;
    const Node *primary; /* NULL for any */
} Goal;

static gboolean reached(gpointer data, GError **why_not) {
    const Goal *goal = data;
    g_autoptr(json_t) rows = read_nodes(goal->deployment, why_not);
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

/* The monitor ends a maintenance only once it has fully begun, so this is tried until then. */
static void end_maintenance(const Deployment *deployment) {
    guint returning = ((Formation *)deployment->state)->returning;
    g_autofree char *sql = g_strdup_printf(
        "SELECT pgautofailover.stop_maintenance(nodeid) FROM pgautofailover.node WHERE "
        "reportedstate = 'maintenance' AND goalstate = 'maintenance' AND (%u >> substr(nodename, "
        "2)::int) & 1 = 1",
        returning);
    if (returning)
        json_decref(monitor_sql(deployment, sql, NULL));
}

gboolean monitor_converged(Deployment *deployment, GError **why_not) {
    const Formation *formation = deployment->state;
    end_maintenance(deployment);
    return reached(&(Goal){deployment, formation->streaming.instances, NULL}, why_not) &&
           streaming_whole(deployment, &formation->streaming, why_not);
}

gboolean monitor_await(Deployment *deployment, int nodes, GError **error) {
    return loop_until("the formation", reached, &(Goal){deployment, nodes, NULL}, MILLIS(200),
                      PATIENCE, error);
}

typedef struct {
    const Deployment *deployment;
    const char *sql;
} Order;

static gboolean is_taken(gpointer data, GError **why_not) {
    const Order *order = data;
    g_autoptr(json_t) rows = monitor_sql(order->deployment, order->sql, why_not);
    return rows != NULL;
}

/* The monitor refuses an order while the primary is between two states. */
G_GNUC_PRINTF(3, 4)
static gboolean give_order(const Deployment *deployment, GError **error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *sql = g_strdup_vprintf(format, args);
    va_end(args);
    return loop_until("the monitor to take an order", is_taken, &(Order){deployment, sql},
                      MILLIS(500), SECONDS(30), error);
}

static gboolean set_number(const Deployment *deployment, int number, GError **error) {
    return give_order(deployment, error,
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
            deployment, error,
            "SELECT pgautofailover.set_node_replication_quorum('default', nodename, %d::bool) "
            "FROM pgautofailover.node WHERE nodename = 'n%d' AND replicationquorum <> %d::bool",
            quorum, i, quorum);
    return ok && set_number(deployment, formation->number_sync_standbys, error);
}

gboolean monitor_switchover(Deployment *deployment, Node *to, GError **error) {
    Streaming *streaming = deployment->state;
    gboolean ok =
        give_order(deployment, error, "SELECT pgautofailover.perform_promotion('default', '%s')",
                   to->name) &&
        loop_until("the switchover", reached, &(Goal){deployment, streaming->instances, to},
                   MILLIS(200), PATIENCE, error);
    streaming->survey.asked_at = 0;
    return ok;
}

gboolean monitor_maintenance(Deployment *deployment, Node *node, gboolean on, GError **error) {
    Formation *formation = deployment->state;
    if (!node->database)
        return error_set(error, ERROR_FAILED,
                         "the monitor has no maintenance; name a database node");
    guint bit = 1U << g_ascii_digit_value(node->name[1]);
    formation->returning = on ? formation->returning & ~bit : formation->returning | bit;
    end_maintenance(deployment);
    return !on || give_order(deployment, error,
                             "SELECT pgautofailover.start_maintenance(nodeid) FROM "
                             "pgautofailover.node WHERE nodename = '%s'",
                             node->name);
}
