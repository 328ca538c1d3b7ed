/* The shipped scenarios, on real Patroni. */
#include <sys/stat.h>

#include "common/postgres.h"
#include "tests/support/testing.h"

static double figure(const json_t *report, const char *path) {
    g_assert_true(json_is_number(json_at(report, path)));
    return json_number_value(json_at(report, path));
}

static void test_baseline(void) {
    g_autoptr(json_t) report = testing_pglab_json(
        STRV("run", "async01-baseline", "--seed", "5", "--results", testing_dir(), "--json"),
        STATUS_OK);
    g_assert_cmpfloat(figure(report, "lost_clean_acks"), >, 0);
    g_assert_cmpfloat(figure(report, "takeover_s"), >, 0);

    const char *dir = json_text_at(report, "run_dir");
    g_autoptr(json_t) again = testing_pglab_json(STRV("check", dir, "--json"), STATUS_FAILED);
    g_assert_cmpfloat(figure(again, "lost_clean_acks"), ==, figure(report, "lost_clean_acks"));
    g_autofree char *path = g_build_filename(dir, "run.json", NULL);
    g_autoptr(json_t) run = json_read_file(path, NULL);
    g_assert_cmpfloat(figure(run, "seed"), ==, 5);
    g_assert_cmpfloat(figure(run, "phase_s"), >, 0);
    g_assert_cmpfloat(figure(run, "settings.patroni.ttl"), ==, 30);
    g_assert_true(g_str_has_prefix(json_text_at(run, "versions.patroni"), "4."));
}

/* Under root this also proves the local site for an ordinary user whose home is closed. */
static void test_frozen_agent(void) {
    const char *home = testing_dir();
    g_autofree char *binary = g_build_filename(home, "pglab", NULL);
    g_autofree char *cache = g_strconcat("PGLAB_CACHE=", home, "/my cache", NULL);
    g_autofree char *own_home = g_strconcat("HOME=", home, NULL);
    g_autofree char *copied = process_output(
        &(ProcessSpec){.argv = STRV("install", testing_binary(), binary)}, SECONDS(60), NULL);
    g_assert_nonnull(copied);
    g_assert_true(geteuid() != 0 || chown(home, POSTGRES_UID, POSTGRES_GID) == 0);

    g_autoptr(GError) error = NULL;
    g_autofree char *out =
        process_output(&(ProcessSpec){.argv = STRV(binary, "run", "async03-frozen-agent", "--json",
                                                   testing_time()),
                                      .env = STRV(cache, own_home, "PGLAB_BINARY"),
                                      .directory = home,
                                      .in_child = postgres_drop_root},
                       SECONDS(3000), &error);
    g_assert_no_error(error);
    g_autoptr(json_t) report = json_loads(out, 0, NULL);
    g_assert_cmpstr(json_text_at(report, "invariants.single_acker"), ==, "violated");
    g_assert_cmpfloat(figure(report, "dual_ack_seconds"), >, 0);
}

static void test_nothing_lost(gconstpointer args) {
    const char *const *more = args;
    g_autoptr(json_t) report = testing_pglab_json(STRV("run", "--results", testing_dir(), "--json",
                                                       more[0], more[1], more[2], more[3], more[4]),
                                                  STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
    g_assert_cmpfloat(figure(report, "writes.ok"), >, 0);
}

static void test_old_release_refuses_quorum(void) {
    g_auto(ProcessResult) result = testing_pglab(
        STRV("run", "sync01-asym-3", "--patroni", "3.0.2", "--results", testing_dir()));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    assert_contains(result.err, "Patroni 3.0.2 has no synchronous_mode: quorum");
}

static void test_bad_parameter(void) {
    g_auto(ProcessResult) result =
        testing_pglab(STRV("run", "isolate-primary", "--set",
                           "postgresql.parameters.work_mem=plenty", "--results", testing_dir()));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    assert_contains(result.err, "work_mem");
}

int main(int argc, char **argv) {
    static const char *const safe[][6] = {
        {"/patroni/sync01", "sync01-asym-3"},
        {"/patroni/sync02", "sync02-asym-5"},
        {"/patroni/sync03", "sync03-2node"},
        {"/patroni/named-standbys", "isolate-primary", "--cluster=sync-nq-5"},
        {"/patroni/etcd-on-databases", "isolate-primary", "--set=etcd.members=3",
         "--set=etcd.on=databases"},
        {"/patroni/release-3", "isolate-primary", "--cluster=sync-nq-3", "--patroni=3.0.2"},
    };
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/patroni/baseline", test_baseline);
    g_test_add_func("/patroni/frozen-agent", test_frozen_agent);
    g_test_add_func("/patroni/bad-parameter", test_bad_parameter);
    for (size_t i = 0; g_test_slow() && i < G_N_ELEMENTS(safe); i++)
        g_test_add_data_func(safe[i][0], safe[i] + 1, test_nothing_lost);
    if (g_test_slow())
        g_test_add_func("/patroni/old-release-refuses-quorum", test_old_release_refuses_quorum);
    return g_test_run();
}
