/* What real stacks say of themselves, also in a fault. */
#include "common/loop.h"
#include "stacks/patroni/store.h"
#include "stacks/pg_auto_failover/formation.h"
#include "tests/support/rig.h"

static Claims claims_of(Rig *rig) {
    Claims claims;
    g_autoptr(GError) error = NULL;
    claims_get(&rig->deployment, &claims, &error);
    g_assert_no_error(error);
    return claims;
}

static Timers read_settings(Rig *rig) {
    Timers timers = {0};
    g_autoptr(json_t) settings = json_object();
    g_autoptr(GError) error = NULL;
    rig->deployment.stack->read_settings(&rig->deployment, settings, &timers, &error);
    g_assert_no_error(error);
    return timers;
}

#define END_SESSIONS                                                            \
    "SELECT count(pg_terminate_backend(pid, 5000)) AS v FROM pg_stat_activity " \
    "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"

static void test_postgres(void) {
    Rig *rig = rig_start_postgres("{instances: 2, parameters: {fsync: off}}", STRV(NULL));
    g_assert_cmpint(read_settings(rig).settle, >, 0);
    const Remedies *remedies = &rig->deployment.remedies;
    g_assert_cmpstr(remedies->fsync, ==, "Set fsync = 'on' in postgresql.conf");
    assert_contains(remedies->synchronous, "synchronous_standby_names = 'ANY 1 (*)'");
    g_assert_null(remedies->commit);
    g_assert_nonnull(rig->deployment.never_fails_over);

    /* Only a session's first poll shows its text. */
    rig_number(rig, "n1", END_SESSIONS);
    claims_of(rig);
    double first = rig_number(
        rig, "n1", "SELECT pid AS v FROM pg_stat_activity WHERE query LIKE 'PREPARE % AS leads%'");
    for (int i = 0; i < 10; i++)
        g_assert_cmpstr(claims_of(rig).primary->name, ==, "n1");
    g_autofree char *kept = g_strdup_printf(
        "SELECT count(*) AS v FROM pg_stat_activity WHERE query = 'EXECUTE poll' AND pid = %.0f",
        first);
    g_assert_cmpfloat(rig_number(rig, "n1", kept), ==, 1);

    /* A session that has ended is no silence, and no answer is kept for later. */
    rig_number(rig, "n2", END_SESSIONS);
    rig_number(rig, "n2", "SELECT pg_promote()::int AS v");
    rig_step(rig, "pause: {node: n1}");
    g_assert_cmpstr(claims_of(rig).primary->name, ==, "n2");
}

/* n1 answers its first question, and no later one. */
static Call *ask_to_hang(Node *node, gpointer unused G_GNUC_UNUSED) {
    const char *script = g_str_equal(node->name, "n1") ? "mkdir /tmp/asked || sleep 99" : ":";
    return node_begin_exec(node, &(NodeCommand){.argv = STRV("sh", "-c", script)}, SECONDS(99));
}

typedef struct {
    gboolean done, silent;
} Round;

static void end_round(const json_t *answers, const GError *error G_GNUC_UNUSED, gpointer round) {
    *(Round *)round = (Round){TRUE, json_is_null(json_array_get(answers, 0))};
}

/* A round that waited for n1 would be the one that finds it silent. */
static void test_hung_member(void) {
    Rig *rig = rig_start(2, STRV(NULL));
    Round round = {0};
    Poll *poll = poll_new(site_databases(rig->site), ask_to_hang, end_round, &round);
    int rounds = 0;
    for (; !round.silent; rounds++) {
        round.done = FALSE;
        poll_begin(poll);
        g_assert_true(loop_wait(&round.done, SECONDS(60), NULL));
    }
    g_assert_cmpint(rounds, >, 2);
    poll_free(poll);
}

static void await_sources(Rig *rig, const char *expected) {
    for (Micros deadline = clock_now() + SECONDS(60);; loop_sleep(MILLIS(100), NULL)) {
        Claims claims;
        g_autoptr(GString) names = g_string_new(NULL);
        claims_get(&rig->deployment, &claims, NULL);
        for (int i = 0; i < claims.source_count; i++)
            g_string_append_printf(names, "%s%s", i ? " " : "", claims.sources[i].node->name);
        if (g_str_equal(names->str, expected) || clock_now() > deadline) {
            g_assert_cmpstr(names->str, ==, expected);
            return;
        }
    }
}

static gboolean is_watching(gpointer deployment, GError **why_not) {
    Claims claims;
    return claims_get(deployment, &claims, why_not) && loop_sleep(MILLIS(300), why_not) &&
           claims_recent(deployment);
}

static gboolean saw_change(gpointer data, GError **why_not G_GNUC_UNUSED) {
    const Deployment *deployment = data;
    return !deployment->stack->claims_unchanged(deployment);
}

/* The watch outlasts a quiet moment, and not a write. */
static void check_watch(Rig *rig) {
    Deployment *deployment = &rig->deployment;
    g_assert_true(loop_until("a watch", is_watching, deployment, MILLIS(10), SECONDS(60), NULL));
    g_assert_true(
        patroni_store_put(&store_etcd, site_node(rig->site, "control1"), "other", "{}", NULL));
    g_assert_true(loop_until("its end", saw_change, deployment, MILLIS(10), SECONDS(30), NULL));
}

static void test_patroni(void) {
    const char *cut = "partition: {isolate: control1}";
    Rig *rig = rig_start_stack("patroni", "{instances: 2, etcd: {members: 3}}", STRV(cut));
    g_assert_cmpint(read_settings(rig).settle, ==, SECONDS(20));
    assert_contains(rig->deployment.remedies.synchronous, "synchronous_mode: true");
    await_sources(rig, "control1 control2 control3");
    check_watch(rig);
    rig_step(rig, cut);
    await_sources(rig, "control2 control3");
    rig_step(rig, "heal: all");
    rig_step(rig, "kill: {node: control2}");
    await_sources(rig, "control1 control3");
    g_assert_cmpstr(claims_of(rig).primary->name, ==, "n1");
}

static gboolean connects(Rig *rig, const char *from, const char *to, Micros timeout) {
    g_autoptr(json_t) rows = rig_sql(rig, from, to, "SELECT 1", timeout, NULL);
    return rows != NULL;
}

static void report_for_n1(Rig *rig, const char *state) {
    g_autofree char *sql = g_strdup_printf(
        "UPDATE pgautofailover.node SET reportedstate = '%s' WHERE nodename = 'n1'", state);
    g_autoptr(json_t) done = monitor_sql(&rig->deployment, sql, NULL);
    g_assert_nonnull(done);
}

/* Its monitor listens on the same port as its instances. */
static void test_pg_auto_failover(void) {
    const char *store = "partition: {isolate: n1, ports: store}";
    Rig *rig = rig_start_stack("pg_auto_failover", "instances: 2", STRV(store));
    read_settings(rig);
    assert_contains(rig->deployment.remedies.synchronous, "number-sync-standbys 1");

    /* A state that lasts an instant, held still: its commits wait for nobody. */
    rig_step(rig, "pause: {node: [n1, n2], process: agent}");
    g_assert_true(claims_of(rig).instances[1].synchronous);
    report_for_n1(rig, "wait_primary");
    g_assert_false(claims_of(rig).instances[1].synchronous);
    report_for_n1(rig, "primary");
    rig_step(rig, "heal: all");

    rig_step(rig, store);
    g_assert_false(connects(rig, "n1", "control", MILLIS(500)));
    g_assert_true(connects(rig, "n2", "n1", SECONDS(30)));
    g_assert_true(connects(rig, "n2", "control", SECONDS(30)));
    rig_step(rig, "heal: all");
    rig_step(rig, "partition: {isolate: n1, ports: replication}");
    g_assert_false(connects(rig, "n2", "n1", MILLIS(500)));
    g_assert_true(connects(rig, "n1", "control", SECONDS(30)));
    rig_step(rig, "heal: all");

    /* The monitor takes the order, which the frozen keeper can never carry out. */
    rig_step(rig, "pause: {node: n2, process: agent}");
    rig_step(rig, "switchover: {to: n2, may_fail: true}");
    g_assert_null(rig_last(rig, "operation", "err"));
    rig_step(rig, "heal: all");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/claims/postgres", test_postgres);
    g_test_add_func("/claims/hung-member", test_hung_member);
    g_test_add_func("/claims/patroni", test_patroni);
    g_test_add_func("/claims/pg_auto_failover", test_pg_auto_failover);
    return g_test_run();
}
