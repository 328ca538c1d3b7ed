/* Starting and stopping the load. */
#include "common/error.h"
#include "common/progress.h"
#include "lab/run/ballast.h"
#include "lab/run/catch_up.h"
#include "lab/run/change_stream.h"
#include "lab/run/live.h"
#include "lab/run/observer.h"
#include "lab/run/programs.h"
#include "workload/ledger/ledger.h"

/* For this one session: the commit is flushed, whatever the cluster asks of others. */
#define DURABLY "SET synchronous_commit = local"

#define TABLES_PATIENCE SECONDS(20)

static gboolean make_tables(Run *run, const Instance *primary, GError **error) {
    g_autofree char *conninfo = deployment_conninfo(run->deployment->login, primary->address);
    g_autoptr(json_t) has_setting = node_sql(primary->node, conninfo, DURABLY, SECONDS(60), NULL);
    g_autoptr(GString) sql = g_string_new(has_setting ? DURABLY "; " : "");
    g_string_append(sql, "CREATE SCHEMA " WORKLOAD_SCHEMA);
    for (size_t i = 0; i < json_array_size(run->plan->workloads); i++) {
        json_t *options = json_array_get(run->plan->workloads, i);
        g_autofree char *tables = workload_of(options)->setup_sql(WORKLOAD_SCHEMA, options);
        g_string_append_printf(sql, "; %s", tables);
    }
    g_autoptr(json_t) rows = node_sql(primary->node, conninfo, sql->str, SECONDS(60), error);
    return rows || error_context(error, "making the clients' tables");
}

/* A standby that took over without the tables would refuse every write, through no fault of the
 * stack's. One that applies its WAL late has them all the same, so a time-out is no failure. */
static gboolean let_tables_spread(Run *run, const Claims *claims, GError **error) {
    g_autoptr(GError) why = NULL;
    CatchUp catch_up = {.run = run, .claims = claims};
    if (run_wait(run, catch_up_done, &catch_up, TABLES_PATIENCE, &why))
        return TRUE;
    if (why->code != ERROR_TIMEOUT) {
        g_propagate_error(error, g_steal_pointer(&why));
        return FALSE;
    }
    progress_say("not every instance shows the clients' tables yet (%s); going on", why->message);
    return TRUE;
}

static gboolean fill_database(Run *run, const Instance *primary, GError **error) {
    const LoadPlan *load = &run->plan->load;
    return programs_set_up(run, primary, error) && ballast_fill(run, primary, error) &&
           (!(load->size || load->scale || load->setup) ||
            ballast_await_standbys(run, primary, error));
}

/* Gives each node's conninfo. */
static gboolean start_routes(Run *run, const Claims *claims, const char **conninfos,
                             GError **error) {
    Deployment *deployment = run->deployment;
    for (guint i = 0; i < run->databases->len; i++) {
        char *conninfo = deployment->service
                             ? deployment_conninfo(deployment->login, deployment->service)
                             : run->plan->route->start(deployment, run_node(run, i), claims, error);
        if (!(conninfos[i] = arena_take(run->arena, conninfo, g_free)))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_on(Run *run, const Claims *claims, guint i, const char *conninfo,
                         json_t *clients, GError **error) {
    Deployment *deployment = run->deployment;
    Node *node = run_node(run, i);
    ClientsStart start = {.index = i,
                          .count = run->databases->len,
                          .seed = run->plan->request.seed,
                          .conninfo = conninfo,
                          .server_sql = deployment->server_sql ?: LEDGER_SERVER_SQL,
                          .timeline_sql = deployment->timeline_sql ?: LEDGER_TIMELINE_SQL,
                          .local = observer_local(run, claims, i, run->arena),
                          .workloads = run->plan->workloads};
    g_autoptr(json_t) names =
        node_call(node, OP_CLIENTS_START, fields_write(clients_start_fields, &start, json_object()),
                  SECONDS(30), error);
    return names && json_array_extend(clients, names) == 0;
}

static gboolean start_everywhere(Run *run, const Claims *claims, const char *const *conninfos,
                                 GError **error) {
    g_autoptr(json_t) clients = json_array();
    for (guint i = 0; i < run->databases->len; i++)
        if (!programs_start(run, run_node(run, i), conninfos[i], error))
            return FALSE;
    for (guint i = 0; i < run->databases->len; i++)
        if (!start_on(run, claims, i, conninfos[i], clients, error))
            return FALSE;
    run_record(run, &(Event){.kind = EVENT_CLIENTS_STARTED,
                             .clients = arena_strv(run->arena, json_to_strv(clients))});
    return TRUE;
}

static gboolean every_node_is_served(gpointer data, GError **why_not) {
    const Run *run = data;
    for (guint i = 0; i < run->databases->len; i++)
        if (!observer_node(run->observer, i)->acked)
            return error_set(
                why_not, ERROR_FAILED,
                "before any fault, no write from %s was acknowledged; history/ has the errors",
                run_node(run, i)->name);
    return TRUE;
}

static gboolean acker_is_known(gpointer run, GError **why_not G_GNUC_UNUSED) {
    return observer_leader(((Run *)run)->observer).node != NULL;
}

static void on_stall(Micros length, gpointer run) {
    run_record(run, &(Event){.kind = EVENT_STALL, .stalled = length});
}

gboolean run_start_clients(Run *run, GError **error) {
    Claims claims = {0};
    if (!claims_get(run->deployment, &claims, error))
        return FALSE;
    const Instance *primary = claims_primary(&claims, error);
    const char *conninfos[STACK_MAX_INSTANCES] = {NULL};
    /* A slot cannot decode what was written before the consumer's publication. */
    if (!primary || !make_tables(run, primary, error) ||
        !start_routes(run, &claims, conninfos, error) ||
        !change_stream_start(run, &claims, conninfos, error) ||
        !fill_database(run, primary, error) || !let_tables_spread(run, &claims, error) ||
        !nemesis_begin(run->plan->nemesis, error) ||
        !start_everywhere(run, &claims, conninfos, error))
        return FALSE;
    run->loaded = TRUE;
    heartbeat_start(&run->heartbeat, on_stall, run);
    run->observer = observer_start(run, &claims, live_draw);
    if (!run_wait(run, every_node_is_served, run, SECONDS(60), error))
        return FALSE;
    /* Only `until: takeover` needs this, so a server that names itself oddly is no failure. */
    run_wait(run, acker_is_known, run, SECONDS(5), NULL);
    return run_pause(run, 0, error);
}

gboolean run_stop_clients(Run *run, GError **error) {
    gboolean ok = programs_stop(run, error);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < run->databases->len; i++)
        g_ptr_array_add(calls, node_begin(run_node(run, i), OP_CLIENTS_STOP, NULL));
    return calls_finish(calls, SECONDS(60), ok ? error : NULL) && ok;
}

void run_stop_observing(Run *run) {
    heartbeat_stop(&run->heartbeat);
    g_clear_pointer(&run->observer, observer_free);
}
