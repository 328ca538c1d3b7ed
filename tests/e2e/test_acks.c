/* What each end of a wait for a synchronous standby is taken to prove, on a real server. */
#include "common/loop.h"
#include "suite/scratch.h"
#include "tests/support/testing.h"
#include "workload/outcome.h"

#define PATIENCE SECONDS(120)
#define WAITING "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

static const Target *server;
static Pq *admin;

static const char *value_of(const char *sql) {
    g_autoptr(GError) error = NULL;
    const PGresult *rows = pq_query(admin, sql, NULL, PATIENCE, &error);
    g_assert_no_error(error);
    return PQntuples(rows) ? PQgetvalue(rows, 0, 0) : "";
}

static gboolean is_waiting(gpointer unused G_GNUC_UNUSED, GError **why_not G_GNUC_UNUSED) {
    return g_str_equal(value_of("SELECT count(*) " WAITING), "1");
}

typedef struct {
    gboolean ended;
    Outcome outcome;
} Ending;

static void on_end(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer ending) {
    *(Ending *)ending = (Ending){TRUE, outcome_of_commit(reply)};
}

/* With parameters the server sends the row and the tag before it commits. */
static Pq *begin_blocked_commit(const char *id, Ending *ending) {
    Pq *pq = target_open(server, NULL);
    g_assert_nonnull(pq_query(
        pq, "SET client_min_messages = error; SET synchronous_commit = on; " OUTCOME_SESSION_SQL,
        NULL, PATIENCE, NULL));
    pq_send(pq, "INSERT INTO t VALUES ($1) RETURNING id", STRV(id), PATIENCE, on_end, ending);
    g_assert_true(loop_until("the wait", is_waiting, NULL, MILLIS(10), PATIENCE, NULL));
    g_assert_false(ending->ended);
    return pq;
}

static void test_cancelled(void) {
    Ending ending = {0};
    g_autoptr(Pq) pq = begin_blocked_commit("1", &ending);
    pq_cancel(pq);
    g_assert_true(loop_wait(&ending.ended, PATIENCE, NULL));
    g_assert_cmpint(ending.outcome, ==, OUTCOME_WARNING);
}

static void test_terminated(void) {
    Ending ending = {0};
    g_autoptr(Pq) pq = begin_blocked_commit("2", &ending);
    value_of("SELECT pg_terminate_backend(pid, 60000) " WAITING);
    g_assert_true(loop_wait(&ending.ended, PATIENCE, NULL));
    g_assert_cmpint(ending.outcome, ==, OUTCOME_UNKNOWN);
    g_assert_cmpstr(value_of("SELECT count(*) FROM t WHERE id = 2"), ==, "1");
    g_assert_cmpint(outcome_of_commit(pq_exchange(pq, "SELECT 1", NULL, PATIENCE, NULL)), ==,
                    OUTCOME_FAIL);
}

static void test_disconnected(void) {
    Ending ending = {0};
    pq_close(begin_blocked_commit("3", &ending));
    loop_sleep(SECONDS(1), NULL);
    g_assert_true(is_waiting(NULL, NULL));
    g_assert_cmpstr(value_of("SELECT count(*) FROM t WHERE id = 3"), ==, "0");
    value_of("SELECT pg_terminate_backend(pid, 60000) " WAITING);
}

/* The trigger's cancel is still pending when the commit begins, and is noticed only when the server
 * logs the duration. */
static void test_cancelled_after_commit(void) {
    value_of("CREATE TABLE late (id int); CREATE FUNCTION cancel() RETURNS trigger AS 'BEGIN RETURN"
             " CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN NULL END; END' LANGUAGE plpgsql;"
             "CREATE CONSTRAINT TRIGGER c AFTER INSERT ON late INITIALLY DEFERRED FOR EACH ROW"
             " EXECUTE FUNCTION cancel()");
    g_autoptr(Pq) pq = target_open(server, NULL);
    g_assert_nonnull(pq_query(pq, "SET log_min_duration_statement = 0", NULL, PATIENCE, NULL));
    for (const char *const *sql =
             STRV("INSERT INTO late VALUES (1)", "BEGIN; INSERT INTO late VALUES (2); COMMIT");
         *sql; sql++) {
        const PqReply *reply = pq_exchange(pq, *sql, NULL, PATIENCE, NULL);
        g_assert_cmpstr(reply->sqlstate, ==, "57014");
        g_assert_false(reply->warned);
        g_assert_cmpint(outcome_of_commit(reply), ==, OUTCOME_UNKNOWN);
    }
    g_assert_cmpstr(value_of("SELECT count(*) FROM late"), ==, "2");
}

/* The setting is undone only after the wait for a standby. */
static void test_warning_without_session(void) {
    Ending ending = {0};
    g_autoptr(Pq) pq = target_open(server, NULL);
    g_assert_nonnull(pq_query(pq, "SET client_min_messages = error; SET synchronous_commit = on",
                              NULL, PATIENCE, NULL));
    for (int shown = 0; shown <= 1; shown++) {
        g_autofree char *sql = g_strconcat("BEGIN; INSERT INTO t VALUES (7); ",
                                           shown ? OUTCOME_TRANSACTION_SQL : "", NULL);
        g_assert_nonnull(pq_query(pq, sql, NULL, PATIENCE, NULL));
        ending.ended = FALSE;
        pq_send(pq, "COMMIT", NULL, PATIENCE, on_end, &ending);
        g_assert_true(loop_until("the wait", is_waiting, NULL, MILLIS(10), PATIENCE, NULL));
        value_of("SELECT pg_cancel_backend(pid) " WAITING);
        g_assert_true(loop_wait(&ending.ended, PATIENCE, NULL));
        g_assert_cmpint(ending.outcome, ==, shown ? OUTCOME_WARNING : OUTCOME_OK);
    }
}

static void test_errors(void) {
    static const struct {
        const char *sql;
        Outcome outcome;
    } cases[] = {
        {"INSERT INTO t VALUES (4)", OUTCOME_OK},
        {"DO 'BEGIN RAISE WARNING ''any''; END'", OUTCOME_WARNING},
        {"INSERT INTO t VALUES (5)", OUTCOME_OK},
        {"DO 'BEGIN RAISE sqlstate ''53100''; END'", OUTCOME_UNKNOWN},
        {"DO 'BEGIN RAISE sqlstate ''40003''; END'", OUTCOME_UNKNOWN},
        {"DO 'BEGIN RAISE sqlstate ''57014''; END'", OUTCOME_UNKNOWN},
        {OUTCOME_TRANSACTION_SQL "; SELECT 1 / 0", OUTCOME_FAIL},
        {"BEGIN; INSERT INTO t VALUES (8); COMMIT; SELECT 1 / 0", OUTCOME_UNKNOWN},
        {"BEGIN READ ONLY; INSERT INTO t VALUES (6)", OUTCOME_FAIL},
        {"COMMIT", OUTCOME_FAIL},
        {"SELECT pg_terminate_backend(pg_backend_pid())", OUTCOME_UNKNOWN},
    };
    g_autoptr(Pq) pq = target_open(server, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].sql);
        g_assert_cmpint(outcome_of_commit(pq_exchange(pq, cases[i].sql, NULL, PATIENCE, NULL)), ==,
                        cases[i].outcome);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Postgres) postgres = postgres_find(NULL, 0, &error);
    g_assert_no_error(error);
    const char *const *settings =
        STRV("synchronous_standby_names=absent", "synchronous_commit=local");
    g_autoptr(Scratch) scratch =
        scratch_start(&(ScratchSpec){.postgres = postgres, .settings = settings}, &error);
    g_assert_no_error(error);
    server = scratch_target(scratch);
    g_autoptr(Pq) own = admin = target_open(server, NULL);
    value_of("CREATE TABLE t (id int)");
    g_test_add_func("/acks/cancelled", test_cancelled);
    g_test_add_func("/acks/terminated", test_terminated);
    g_test_add_func("/acks/disconnected", test_disconnected);
    g_test_add_func("/acks/cancelled-after-commit", test_cancelled_after_commit);
    g_test_add_func("/acks/warning-without-session", test_warning_without_session);
    g_test_add_func("/acks/errors", test_errors);
    return g_test_run();
}
