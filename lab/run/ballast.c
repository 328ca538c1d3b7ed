#include "lab/run/ballast.h"

#include "common/error.h"
#include "common/progress.h"
#include "stacks/postgres/instance.h"
#include "workload/workload.h"

#define TABLE WORKLOAD_SCHEMA ".ballast"
#define PATIENCE SECONDS(300)

/* Eight such rows fill a page. One statement writes 64 MB at most. */
#define ROW_SQL "substr(repeat(md5(n::text), 31), 1, 980)"
enum { ROW_BYTES = 1024, MOST_ROWS = 65536 };

typedef struct {
    const Instance *primary;
    const char *conninfo, *sql;
} BallastQuery;

static json_t *ask(const BallastQuery *question, const char *sql, GError **error) {
    return node_sql(question->primary->node, question->conninfo, sql, PATIENCE, error);
}

static BallastQuery of_primary(Run *run, const Instance *primary) {
    return (BallastQuery){primary,
                          arena_take(run->arena,
                                     deployment_conninfo(run->deployment->admin, primary->address),
                                     g_free),
                          NULL};
}

gboolean ballast_fill(Run *run, const Instance *primary, GError **error) {
    gint64 size = run->plan->load.size;
    if (!size)
        return TRUE;
    progress_say("filling the database to %" G_GINT64_FORMAT " MB", size >> 20);
    const BallastQuery question = of_primary(run, primary);
    g_autofree char *sql = g_strdup_printf(
        "CREATE TABLE IF NOT EXISTS " TABLE " (n int, filler text); "
        "WITH added AS (INSERT INTO " TABLE " SELECT n, " ROW_SQL
        " FROM generate_series(1, least(%d, "
        "(%" G_GINT64_FORMAT " - pg_database_size(current_database())) / %d)) AS n RETURNING 1) "
        "SELECT FROM added LIMIT 1",
        MOST_ROWS, size, ROW_BYTES);
    for (gboolean added = TRUE; added;) {
        g_autoptr(json_t) rows = ask(&question, sql, error);
        if (!rows)
            return error_context(error, "filling the database");
        added = json_array_size(rows) > 0;
    }
    /* Else the first crash would replay all of it. */
    g_autoptr(json_t) rows = ask(&question, "CHECKPOINT", error);
    return rows != NULL;
}

static gboolean none_lags(gpointer data, GError **why_not) {
    const BallastQuery *question = data;
    g_autoptr(json_t) rows = ask(question, question->sql, why_not);
    return rows && (!json_array_size(rows) ||
                    error_set(why_not, ERROR_FAILED, "%zu lag", json_array_size(rows)));
}

/* One that applies its WAL late does so by design, so a time-out is no failure. */
gboolean ballast_await_standbys(Run *run, const Instance *primary, GError **error) {
    BallastQuery question = of_primary(run, primary);
    g_autoptr(json_t) rows = ask(&question, "SELECT pg_current_wal_flush_lsn() AS lsn", error);
    if (!rows)
        return FALSE;
    question.sql = arena_printf(run->arena,
                                "SELECT FROM pg_stat_replication WHERE replay_lsn < '%s' AND "
                                "application_name <> '" INSTANCE_CONSUMER "'",
                                json_text_at(json_array_get(rows, 0), "lsn"));
    g_autoptr(GError) why = NULL;
    if (!loop_until("the standbys to replay the set-up", none_lags, &question, MILLIS(100),
                    SECONDS(120), &why) &&
        !loop_interrupted())
        progress_say("%s; going on", why->message);
    return run_pause(run, 0, error);
}
