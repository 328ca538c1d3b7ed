#include "lab/run/catch_up.h"

#include "common/error.h"
#include "lab/run/observer.h"

#define PATIENCE SECONDS(20)

static void use_conninfo(CatchUp *catch_up, guint i, const char *conninfo) {
    if (g_strcmp0(conninfo, catch_up->conninfos[i]) != 0)
        catch_up->conninfos[i] = arena_text(catch_up->run->arena, conninfo);
}

/* As the clients' user, or else as the superuser: a server may refuse the one and not the other. */
static json_t *ask(CatchUp *catch_up, guint i, const char *sql, GError **error) {
    Node *node = run_node(catch_up->run, i);
    g_autoptr(Arena) arena = arena_new();
    LocalInstance local = observer_local(catch_up->run, catch_up->claims, i, arena);
    use_conninfo(catch_up, i, local.login);
    if (!local.login) {
        error_set(error, ERROR_FAILED, "%s has no instance", node->name);
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    json_t *rows = node_sql(node, local.login, sql, PATIENCE, &failure);
    if (!rows && failure->code == ERROR_FAILED) {
        rows = node_sql(node, local.admin, sql, PATIENCE, NULL);
        use_conninfo(catch_up, i, rows ? local.admin : local.login);
    }
    if (!rows)
        g_propagate_error(error, g_steal_pointer(&failure));
    return rows;
}

/* Every instance is asked, since the final read needs to know how. A difference is told first. */
static gboolean agree_on(CatchUp *catch_up, const char *sql, GError **why_not) {
    const Run *run = catch_up->run;
    g_autoptr(json_t) first = NULL;
    g_autoptr(GError) unasked = NULL;
    const char *first_name = NULL;
    for (guint i = 0; i < run->databases->len; i++) {
        g_autoptr(json_t) digest = ask(catch_up, i, sql, unasked ? NULL : &unasked);
        if (digest && !first) {
            first = json_incref(digest);
            first_name = run_node(run, i)->name;
        } else if (digest && !catch_up->differ && !json_equal(first, digest)) {
            catch_up->differ = TRUE;
            error_set(why_not, ERROR_FAILED, "%s and %s have different rows", first_name,
                      run_node(run, i)->name);
        }
    }
    if (catch_up->differ || !unasked)
        return !catch_up->differ;
    catch_up->timed_out = unasked->code == ERROR_TIMEOUT;
    g_propagate_error(why_not, g_steal_pointer(&unasked));
    return FALSE;
}

gboolean catch_up_done(gpointer data, GError **why_not) {
    CatchUp *catch_up = data;
    const json_t *workloads = catch_up->run->plan->workloads;
    catch_up->differ = catch_up->timed_out = FALSE;
    for (size_t i = 0; i < json_array_size(workloads); i++) {
        const Workload *workload = workload_of(json_array_get(workloads, i));
        g_autofree char *sql = workload->digest_sql ? workload->digest_sql(WORKLOAD_SCHEMA) : NULL;
        if (sql && !agree_on(catch_up, sql, why_not))
            return FALSE;
    }
    return TRUE;
}
