/* How runs begin and end on real servers: the clients outlast the stack's last reaction, and the
 * lab's own doing is not blamed on the stack. */
#include <sched.h>
#include <unistd.h>

#include "common/loop.h"
#include "tests/support/testing.h"

static json_t *run(const char *scenario, int status) {
    const char *dir = testing_dir();
    return testing_pglab_json(STRV("run", testing_file(dir, "s.yaml", scenario), "--seed", "1",
                                   "--results", dir, "--json"),
                              status);
}

static const char *run_file(const json_t *report, const char *name) {
    g_autofree char *path = g_build_filename(json_text_at(report, "run_dir"), name, NULL);
    char *text = file_read_text(path, 64 << 20, NULL);
    g_assert_nonnull(text);
    g_test_queue_free(text);
    return text;
}

static void assert_has_line(const char *text, const char *pattern) {
    if (!g_regex_match_simple(pattern, text, 0, 0))
        g_error("no line matches %s in:\n%.4000s", pattern, text);
}

/* The cut heals about when Patroni's leader gives up on etcd. Whether it then demotes itself is a
 * race; either way the cluster is healthy. */
static void test_heal_before_demotion(void) {
    g_autoptr(json_t) report = run("cluster: async-3\n"
                                   "set: {ttl: 20, loop_wait: 1, retry_timeout: 3}\n"
                                   "steps:\n"
                                   "- wait: 2s\n"
                                   "- partition: {isolate: [primary]}\n"
                                   "- wait: 4s\n"
                                   "- heal: all\n",
                                   STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "invariants.recovery"), ==, "holds");
    g_assert_cmpstr(json_text_at(report, "invariants.convergence"), ==, "holds");
    const char *events = run_file(report, "events.jsonl");
    g_assert_null(strstr(strstr(events, "\"collect_start\""), "\"event\":\"role\""));
    if (strstr(events, "\"role\":\"down\"")) {
        assert_has_line(events, "\"role\":\"down\".*\"last_answer\"");
        g_assert_cmpfloat(json_number_value(json_at(report, "downtime.seconds")), >, 0);
    }
}

/* As behind LDAP, or on a busy machine: every login takes longer than a probe's usual patience. */
static void test_slow_logins(void) {
    g_autoptr(json_t) report = run("stacks: [postgres]\n"
                                   "cluster: single\n"
                                   "steps:\n"
                                   "- configure: {set: {parameters.pre_auth_delay: 1}}\n"
                                   "- wait: 30s\n"
                                   "- configure: {set: {parameters.pre_auth_delay: 0}}\n",
                                   STATUS_OK);
    assert_has_line(run_file(report, "stack/n1-postgres.log"), "pre_auth_delay\" changed to \"1");
    g_assert_cmpfloat(json_number_value(json_at(report, "downtime.seconds")), <, 15);
}

static void test_table_not_durable(void) {
    g_autoptr(json_t) report =
        run("stacks: [postgres]\n"
            "cluster: single\n"
            "set: {parameters.synchronous_commit: false, parameters.wal_writer_delay: 10s}\n"
            "steps: [{kill: {node: primary}}, {wait: 1s}, {heal: all}]\n",
            STATUS_FAILED);
    const char *name = NULL;
    json_t *word = NULL;
    g_assert_cmpstr(json_text_at(report, "invariants.recovery"), ==, "holds");
    json_object_foreach (json_at(report, "invariants"), name, word)
        g_assert_cmpint(g_strcmp0(json_string_value(word), "violated") == 0, ==,
                        g_str_equal(name, "durability"));
}

static void test_no_free_slot(void) {
    g_autoptr(json_t) report = run("stacks: [postgres]\n"
                                   "cluster: single\n"
                                   "set: {parameters.max_connections: 20}\n"
                                   "workload: {writers: 30}\n"
                                   "steps: [{wait: 1s}, {kill: {node: primary}}, {heal: all}]\n",
                                   STATUS_OK);
    const char *history = run_file(report, "history/n1.jsonl");
    assert_has_line(history, "probe-fresh-n1.*\"connect\".*FATAL:  [a-z].*\"sqlstate\":\"53300\"");
    g_assert_null(strstr(history, "LOCATION"));
}

static guint count_lines(const char *text, const char *pattern) {
    g_auto(GStrv) between = g_regex_split_simple(pattern, text, 0, 0);
    return g_strv_length(between) - 1;
}

/* The primary's shutdown waits for the frozen standby. */
static void test_server_that_stops(void) {
    g_autoptr(json_t) report = run("stacks: [postgres]\n"
                                   "cluster: async-3\n"
                                   "set: {instances: 2}\n"
                                   "steps:\n"
                                   "  - pause: {node: standby}\n"
                                   "  - wait: 1s\n"
                                   "  - stop: {node: primary, grace: 6s}\n"
                                   "  - heal: all\n",
                                   STATUS_OK);
    const char *history = run_file(report, "history/n1.jsonl");
    guint rare = count_lines(history, "\"probe-n1.*57P03");
    g_assert_cmpuint(rare, >, 1);
    g_assert_cmpuint(2 * rare, <, count_lines(history, "\"probe-fresh-n1.*57P03"));
    assert_has_line(g_strrstr(history, "57P03"), "\"probe-n1.*\"write\".*\"result\":\"ok\"");
}

static gboolean says_it_waits(gpointer path, GError **why_not G_GNUC_UNUSED) {
    g_autofree char *said = file_read_text(path, 1 << 20, NULL);
    return said && strstr(said, "waiting for other labs to boot");
}

static void test_queued(void) {
    const char *dir = testing_dir();
    const char *said = testing_file(dir, "said", "");
    /* A cache of its own, so that no other lab waits; one core, so that there is one turn. */
    g_setenv("PGLAB_CACHE", testing_dir(), TRUE);
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    g_assert_no_errno(sched_setaffinity(0, sizeof core, &core));
    int turn = file_cache_lock("boot", NULL);
    g_assert_cmpint(turn, >=, 0);
    g_autoptr(GSubprocess) runner = process_spawn(
        &(ProcessSpec){
            .argv = STRV("sh", "-c", "exec \"$0\" run \"$1\" --results \"$2\" 2>\"$3\"",
                         testing_binary(),
                         testing_file(dir, "s.yaml",
                                      "stacks: [postgres]\ncluster: single\nsteps: [{wait: 1s}]"),
                         dir, said)},
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL);
    g_assert_true(
        loop_until("its word", says_it_waits, (gpointer)said, MILLIS(50), SECONDS(120), NULL));
    close(turn);
    g_assert_true(g_subprocess_wait_check(runner, NULL, NULL));

    g_autofree char *path = g_build_filename(dir, "latest", "run.json", NULL);
    g_autoptr(json_t) info = json_read_file(path, NULL);
    double sum = 0;
    for (const char *const *part = STRV("queued_s", "setup_s", "steps_s", "recovery_s"); *part;
         part++)
        sum += json_number_value(json_at(json_at(info, "timing"), *part));
    g_assert_cmpfloat(json_number_value(json_at(info, "timing.queued_s")), >, 0);
    g_assert_cmpfloat_with_epsilon(sum, json_number_value(json_at(info, "timing.total_s")), 1e-6);
}

/* With no terminal it is printed every ten seconds of the machine's, however many pass in the lab.
 */
static void test_live_line_is_paced(void) {
    const char *dir = testing_dir();
    const char *scenario =
        testing_file(dir, "s.yaml", "stacks: [postgres]\ncluster: single\nsteps: [{wait: 40s}]");
    g_auto(ProcessResult) result = testing_pglab(STRV("run", scenario, "--results", dir, "--json"));
    g_autoptr(json_t) report = json_loads(result.out, 0, NULL);
    g_auto(GStrv) around = g_strsplit(result.err, "| n1 ", -1);
    g_assert_cmpstr(json_text_at(report, "time"), ==, testing_time() + strlen("--time="));
    g_assert_cmpfloat(json_number_value(json_at(report, "timing.total_s")), >, 40);
    g_assert_cmpfloat(10.0 * (g_strv_length(around) - 1), <=,
                      json_number_value(json_at(report, "timing.wall_s")));
}

static void test_a_cluster_alone_is_not_latest(void) {
    const char *dir = testing_dir();
    g_autofree char *binary = g_canonicalize_filename(testing_binary(), NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *out =
        process_output(&(ProcessSpec){.argv = STRV(binary, "suite", "--stack=postgres",
                                                   "--cluster=single", "--category=wal"),
                                      .directory = dir},
                       SECONDS(1800), &error);
    g_assert_no_error(error);
    g_autofree char *results = g_build_filename(dir, "results", NULL);
    g_auto(GStrv) names = file_list(results);
    g_assert_nonnull(names[0]);
    g_assert_false(g_strv_contains((const char *const *)names, "latest"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    g_test_add_func("/real-time/endings/patroni-heals-before-demotion", test_heal_before_demotion);
    g_test_add_func("/endings/slow-logins", test_slow_logins);
    g_test_add_func("/endings/table-not-durable", test_table_not_durable);
    g_test_add_func("/endings/server-that-stops", test_server_that_stops);
    g_test_add_func("/endings/no-free-slot", test_no_free_slot);
    g_test_add_func("/real-time/endings/queued", test_queued);
    g_test_add_func("/endings/live-line-is-paced", test_live_line_is_paced);
    g_test_add_func("/endings/a-cluster-alone-is-not-latest", test_a_cluster_alone_is_not_latest);
    return g_test_run();
}
