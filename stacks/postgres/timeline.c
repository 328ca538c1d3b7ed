#include "stacks/postgres/timeline.h"

/* 0 if it is none. */
static guint64 lsn_of(const char *text) {
    char *rest = NULL;
    guint64 high = g_ascii_strtoull(text, &rest, 16);
    return *rest == '/' ? high << 32 | g_ascii_strtoull(rest + 1, NULL, 16) : 0;
}

gboolean timeline_is_past_fork(const char *history, gint64 timeline, const char *lsn) {
    g_auto(GStrv) lines = g_strsplit(history, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *rest = NULL;
        if (g_ascii_strtoll(*line, &rest, 10) == timeline && lsn_of(rest))
            return lsn_of(lsn) > lsn_of(rest);
    }
    return FALSE;
}

/* Only a replication connection tells which timeline a standby replays. */
static char *ask(const Deployment *deployment, const Instance *instance, const char *sql,
                 const char *column) {
    g_autofree char *base = deployment_conninfo(deployment->admin, instance->address);
    g_autofree char *conninfo = g_strconcat(base, " replication=database", NULL);
    g_autoptr(json_t) rows =
        *instance->address ? node_sql(instance->node, conninfo, sql, SECONDS(5), NULL) : NULL;
    return g_strdup(json_text_at(json_array_get(rows, 0), column) ?: "");
}

static gint64 timeline_of(const Deployment *deployment, const Instance *instance) {
    g_autofree char *said = ask(deployment, instance, "IDENTIFY_SYSTEM", "timeline");
    return g_ascii_strtoll(said, NULL, 10);
}

const Node *timeline_find_diverged(Deployment *deployment) {
    Claims claims = {0};
    const Instance *primary =
        claims_get(deployment, &claims, NULL) ? claims_primary(&claims, NULL) : NULL;
    gint64 current = primary ? timeline_of(deployment, primary) : 0;
    if (current < 2)
        return NULL;
    g_autofree char *sql =
        g_strdup_printf("SELECT pg_read_file('pg_wal/%08X.history') AS text", (guint)current);
    g_autofree char *history = ask(deployment, primary, sql, "text");
    for (const Instance *one = claims.instances; one < claims.instances + claims.count; one++) {
        /* In this order, a standby that changes its timeline in between proves nothing. */
        g_autofree char *lsn =
            ask(deployment, one, "SELECT pg_last_wal_replay_lsn() AS lsn WHERE pg_is_in_recovery()",
                "lsn");
        if (*lsn && timeline_is_past_fork(history, timeline_of(deployment, one), lsn))
            return one->node;
    }
    return NULL;
}
