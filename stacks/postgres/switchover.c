#include "stacks/postgres/switchover.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"

/* How long a standby may take to catch up. */
#define PATIENCE SECONDS(5)

typedef struct {
    const Deployment *deployment;
    Node *standby;
    char *sql;
} WalPosition;

static gboolean is_reached(gpointer data, GError **why_not) {
    const WalPosition *position = data;
    g_autoptr(json_t) rows =
        instance_sql(position->deployment, position->standby, position->sql, why_not);
    return json_array_size(rows) > 0;
}

/* `comparison` is of the standby's position with `lsn`. */
static gboolean await_replay(const Deployment *deployment, Node *standby, const char *comparison,
                             const char *lsn, GError **error) {
    g_autofree char *sql = g_strdup_printf(
        "SELECT WHERE pg_is_in_recovery() AND pg_last_wal_replay_lsn() %s '%s'", comparison, lsn);
    g_autofree char *what = g_strdup_printf("%s to have all of the primary's WAL", standby->name);
    return loop_until(what, is_reached, &(WalPosition){deployment, standby, sql}, MILLIS(20),
                      PATIENCE, error);
}

/* What can be seen beforehand costs no outage. */
static gboolean check_keeps_up(const Deployment *deployment, Node *primary, Node *standby,
                               GError **error) {
    g_autofree char *sql =
        g_strdup_printf("SELECT pg_current_wal_flush_lsn() AS lsn FROM pg_stat_replication "
                        "WHERE application_name = '%s' AND state = 'streaming'",
                        standby->name);
    g_autoptr(json_t) rows = instance_sql(deployment, primary, sql, error);
    if (!rows)
        return FALSE;
    const char *lsn = json_text_at(json_array_get(rows, 0), "lsn");
    if (!lsn)
        return error_set(error, ERROR_FAILED, "%s does not stream from the primary, %s",
                         standby->name, primary->name);
    return await_replay(deployment, standby, ">=", lsn, error);
}

/* The last record of a server that stopped cleanly is its checkpoint. */
static gboolean check_has_all(const Deployment *deployment, Node *old, Node *standby,
                              GError **error) {
    g_autofree char *program =
        g_build_filename(streaming_of(deployment)->postgres->bindir, "pg_controldata", NULL);
    g_autofree char *data = instance_data_dir(old);
    g_autofree char *said =
        node_exec(old, &(NodeCommand){.argv = STRV(program, data)}, SECONDS(30), error);
    if (!said)
        return FALSE;
    g_autoptr(GRegex) clean =
        g_regex_new("state: +shut down\n.*Latest checkpoint location: +(\\S+)",
                    G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(clean, said, 0, &match))
        return error_set(error, ERROR_FAILED, "%s did not stop cleanly", old->name);
    g_autofree char *checkpoint = g_match_info_fetch(match, 1);
    return await_replay(deployment, standby, ">", checkpoint, error);
}

gboolean switchover_begin(Deployment *deployment, Node *to, Node **old, GError **error) {
    const Streaming *streaming = streaming_of(deployment);
    Instance primary;
    if (!claims_get_primary(deployment, &primary, error) ||
        !check_keeps_up(deployment, primary.node, to, error))
        return FALSE;
    *old = primary.node;
    if (streaming_stop(streaming, *old, "fast", error) &&
        check_has_all(deployment, *old, to, error))
        return TRUE;
    /* The stop may still be under way. */
    streaming_stop(streaming, *old, "immediate", NULL);
    g_autoptr(GError) failure = NULL;
    if (!instance_start(deployment, streaming_postgres(deployment, *old), *old, PART_POSTGRES,
                        &failure))
        error_hint(error, "%s did not start again: %s", (*old)->name, failure->message);
    return FALSE;
}

static gboolean repoint(Deployment *deployment, Node *node, Node *primary, GError **error) {
    if (!instance_follow(streaming_postgres(deployment, node), node, primary, error))
        return FALSE;
    /* One that is down reads the file when it starts. */
    streaming_do(deployment, node, "SELECT pg_reload_conf()", NULL);
    return TRUE;
}

gboolean switchover_end(Deployment *deployment, Node *old, Node *primary, GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    if (!repoint(deployment, old, primary, error) ||
        !instance_start(deployment, streaming_postgres(deployment, old), old, PART_POSTGRES, error))
        return FALSE;
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        if (node != primary && node != old && !repoint(deployment, node, primary, error))
            return FALSE;
    }
    return TRUE;
}

gboolean switchover_force(Deployment *deployment, Node *to, GError **error) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    if (!streaming_do(deployment, to, "SELECT pg_promote()", error))
        return FALSE;
    for (guint i = 0; i < nodes->len; i++) {
        g_autoptr(json_t) standby =
            instance_sql(deployment, nodes->pdata[i], "SELECT WHERE pg_is_in_recovery()", NULL);
        if (json_array_size(standby) && !repoint(deployment, nodes->pdata[i], to, error))
            return FALSE;
    }
    return TRUE;
}
