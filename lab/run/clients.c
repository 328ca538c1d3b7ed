/* Starting and stopping the load. */
#include "common/error.h"
#include "lab/run/observer.h"
#include "workload/ledger/ledger.h"

static gboolean make_tables(Run *run, const Instance *primary, GError **error) {
    const Workload *named = workload_find(json_text_at(run->plan->workload, "name"), NULL);
    g_autofree char *ledger = workload_ledger.setup_sql(WORKLOAD_SCHEMA, NULL);
    g_autofree char *other =
        named == &workload_ledger ? NULL : named->setup_sql(WORKLOAD_SCHEMA, run->plan->workload);
    g_autofree char *sql = g_strjoin("; ", "CREATE SCHEMA " WORKLOAD_SCHEMA, ledger, other, NULL);
    g_autofree char *conninfo = deployment_conninfo(run->deployment->login, primary->address);
    g_autoptr(json_t) rows = node_sql(primary->node, conninfo, sql, SECONDS(60), error);
    return rows || error_context(error, "making the clients' tables");
}

static gboolean start_on(Run *run, const Claims *claims, guint i, json_t *clients, GError **error) {
    Deployment *deployment = run->deployment;
    Node *node = run->databases->pdata[i];
    g_autofree char *conninfo = deployment->service
                                    ? deployment_conninfo(deployment->login, deployment->service)
                                    : run->plan->route->start(deployment, node, claims, error);
    if (!conninfo)
        return FALSE;
    g_autofree char *local = observer_conninfo(run, claims, i);
    json_t *args = json_pack(
        "{si si ss ss? ss ss sI sO}", "index", i, "count", run->databases->len, "conninfo",
        conninfo, "local", local, "server_sql",
        deployment->server_sql ? deployment->server_sql : LEDGER_SERVER_SQL, "timeline_sql",
        deployment->timeline_sql ? deployment->timeline_sql : LEDGER_TIMELINE_SQL, "seed",
        (json_int_t)run->plan->request.seed, "workload", run->plan->workload);
    g_autoptr(json_t) names = node_call(node, "clients_start", args, SECONDS(30), error);
    return names && json_array_extend(clients, names) == 0;
}

static gboolean every_node_is_served(gpointer data, GError **why_not) {
    const Run *run = data;
    for (guint i = 0; i < run->databases->len; i++)
        if (!observer_acked(run->observer, (int)i, 0))
            return error_set(
                why_not, ERROR_FAILED,
                "before any fault, no write from %s was acknowledged; history/ has the errors",
                ((Node *)run->databases->pdata[i])->name);
    return TRUE;
}

gboolean run_start_clients(Run *run, GError **error) {
    Claims claims = {0};
    const Instance *primary =
        claims_get(run->deployment, &claims, error) ? claims_primary(&claims, error) : NULL;
    g_autoptr(json_t) clients = json_array();
    gboolean ok =
        primary && make_tables(run, primary, error) && nemesis_begin(run->plan->nemesis, error);
    for (guint i = 0; ok && i < run->databases->len; i++)
        ok = start_on(run, &claims, i, clients, error);
    if (!ok)
        return FALSE;
    rundir_event(run->dir, "clients_started", json_pack("{sO}", "clients", clients));
    run->observer = observer_start(run, &claims);
    return run_wait(run, every_node_is_served, run, SECONDS(60), error);
}

gboolean run_stop_clients(Run *run, GError **error) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < run->databases->len; i++)
        g_ptr_array_add(calls, node_begin(run->databases->pdata[i], "clients_stop", NULL));
    return calls_finish(calls, SECONDS(60), error);
}
