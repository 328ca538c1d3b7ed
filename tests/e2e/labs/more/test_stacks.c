/* The stacks from Debian's packages, described servers and the routes, each in a real lab. */
#include "common/postgres.h"
#include "stacks/program.h"
#include "tests/support/testing.h"

#define EXAMPLE "docs/examples/postgresql.yaml"

#define SWITCHOVER                    \
    "  - switchover: {to: standby}\n" \
    "  - wait: {until: converged, at_most: 90s}\n"
#define OPERATIONS                                 \
    SWITCHOVER                                     \
    "  - synchronous: {standbys: 1}\n"             \
    "  - recreate: {node: standby}\n"              \
    "  - wait: {until: converged, at_most: 90s}\n" \
    "  - synchronous: {standbys: 0}\n"

typedef struct {
    const char *name;
    gboolean slow;
    const char *scenario; /* a shipped one's name, or steps */
    const char *const *args;
    const char *verdict;
    int failovers;
} Case;

static const Case cases[] = {
    {"repmgr-through-pgbouncer", FALSE, SWITCHOVER, STRV("--stack=repmgr", "--route=pgbouncer"),
     "holds", 1},
    {"repmgr-operations", TRUE, OPERATIONS, STRV("--stack=repmgr", "--route=pgbouncer"), "holds",
     1},
    /* Not on two nodes, where a race in the monitor can lose writes: see docs/results.md. */
    {"pg_auto_failover-through-haproxy", FALSE, SWITCHOVER,
     STRV("--stack=pg_auto_failover", "--cluster=sync-q-3", "--route=haproxy"), "holds", 1},
    {"postgres-operations", TRUE, OPERATIONS, STRV("--stack=postgres", "--route=multihost"),
     "holds", 1},
    {"pg_auto_failover-operations", TRUE, OPERATIONS,
     STRV("--stack=pg_auto_failover", "--cluster=sync-q-3"), "holds", 1},
    {"patroni-through-haproxy", TRUE, SWITCHOVER, STRV("--stack=patroni", "--route=haproxy"),
     "holds", 1},
    {"postgres-baseline", TRUE, "async01-baseline", STRV("--stack=postgres"), "holds", 0},
    {"repmgr-baseline", TRUE, "async01-baseline", STRV("--stack=repmgr"), "violated", 1},
    {"pg_auto_failover-baseline", TRUE, "async01-baseline", STRV("--stack=pg_auto_failover"),
     "violated", 1},
};

static const char *scenario_of(const char *steps) {
    g_autofree char *text = g_strconcat("steps:\n  - wait: 1s\n", steps, NULL);
    return strchr(steps, '\n') ? testing_file(testing_dir(), "scenario.yaml", text) : steps;
}

static json_t *run(const char *scenario, const char *const *args, int status) {
    g_auto(GStrv) argv = program_argv(
        STRV("run", scenario_of(scenario), "--json", "--results", testing_dir()), args);
    return testing_pglab_json((const char *const *)argv, status);
}

static void test_case(gconstpointer data) {
    const Case *wanted = data;
    g_autoptr(json_t) report = run(wanted->scenario, wanted->args, STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, wanted->verdict);
    g_assert_cmpint(json_array_size(json_at(report, "failovers")), ==, wanted->failovers);
}

/* A refusal and an outage that its manual describes. */
static void test_pg_auto_failover_design(void) {
    const char *steps = "  - synchronous: {standbys: 2, may_fail: true}\n"
                        "  - partition: {between: [primary, standbys]}\n"
                        "  - wait: horizon\n"
                        "  - heal: all\n";
    g_autoptr(json_t) report = run(
        steps, STRV("--stack=pg_auto_failover", "--cluster=sync-q-3", "--workload-set=light=true"),
        STATUS_OK);
    g_autoptr(GString) designs = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(json_at(report, "incidents")); i++) {
        const char *design =
            json_text_at(json_array_get(json_at(report, "incidents"), i), "design");
        g_assert_nonnull(design);
        g_string_append(designs, design);
    }
    assert_contains(designs->str, "one standby to spare");
    assert_contains(designs->str, "a primary that answers it");
}

static char *bindir_option(void) {
    g_autoptr(Postgres) postgres = postgres_find(NULL, 0, NULL);
    return g_strconcat("--bindir=", postgres->bindir, NULL);
}

static const char *example_with(const char *more) {
    g_autofree char *example = file_read_text(EXAMPLE, 1 << 20, NULL);
    g_autoptr(GString) text = g_string_append(g_string_new(example), more);
    /* So that a step can promote. */
    g_string_replace(text, "user=pglab", "user=postgres", 0);
    return testing_file(testing_dir(), "my server.yaml", text->str);
}

/* The first of the hosts is cut off, and a standby is promoted by hand. Clients beyond the cut
 * reach it only by giving up on that host, and then there are two ackers. */
static void test_described_split(void) {
    g_autofree char *bindir = bindir_option();
    g_autoptr(json_t) report = run(
        "  - partition: {isolate: [primary]}\n"
        "  - sql: {node: n2, run: SELECT pg_promote()}\n"
        "  - wait: {until: takeover, at_most: 60s, optional: false}\n"
        "  - wait: 3s\n"
        "  - heal: all\n"
        "expect: {durability: violated, single_acker: violated, recovery: violated,\n"
        "         convergence: violated}\n",
        STRV("--stack", example_with("port: 6543\nrecovery: 10s\n"), bindir, "--route=multihost"),
        STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "stack"), ==, "postgresql");
    g_assert_cmpint(json_integer_value(json_at(report, "lost_clean_acks")), >, 0);
}

/* The first node runs PostgreSQL, and the others forward their clients' sessions to it. */
static void test_any_node_acks(void) {
    g_autofree char *bindir = bindir_option();
    const char *stack =
        testing_file(testing_dir(), "forwarding.yaml",
                     "name: forwarding\nhorizon: 1s\nany_node_acks: true\n"
                     "files:\n"
                     "  hba: host all all all trust\n"
                     "  proxy: |\n"
                     "    listen all\n"
                     "      bind :{port}\n"
                     "      server first {first}:{port}\n"
                     "init: [[initdb, -D, '{dir}/data', -U, postgres]]\n"
                     "join: []\n"
                     "start: [postgres, -D, '{dir}/data', -h, '*', -c, 'hba_file={dir}/hba']\n"
                     "start_joined: [haproxy, -db, -f, '{dir}/proxy']\n"
                     "enrol: [[pg_isready, -h, '{first}', -U, postgres]]\n");
    g_autoptr(json_t) report = run("  - kill: {node: n2}\n  - wait: 2s\n  - heal: all\n",
                                   STRV("--stack", stack, bindir), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
    g_assert_cmpstr(json_text_at(report, "invariants.single_acker"), ==, "not_applicable");
}

/* coreutils' timeout goes by a timer of the kernel's. */
static void test_falls_back_to_real_time(void) {
    g_autofree char *bindir = bindir_option();
    const char *stack =
        testing_file(testing_dir(), "timed.yaml",
                     "name: timed\nhorizon: 1s\nfiles: {hba: host all all all trust}\n"
                     "init: [[initdb, -D, '{dir}/data', -U, postgres], [timeout, 1h, 'true']]\n"
                     "start: [postgres, -D, '{dir}/data', -h, '*', -c, 'hba_file={dir}/hba']\n");
    const char *results = testing_dir();
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV(testing_binary(), "run", scenario_of("\n"), "--time=skip",
                                    "--stack", stack, bindir, "--cluster=single", "--json",
                                    "--results", results)},
        SECONDS(600), NULL);
    g_assert_nonnull(said);
    g_autoptr(json_t) report = json_loads(said, 0, NULL);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
    g_assert_cmpstr(json_text_at(report, "time"), ==, "real");
    assert_contains(json_text_at(report, "why_real"),
                    "timeout does not follow the lab's clock: it calls timer_create");
    /* The run in real time and `latest`, and nothing of the other. */
    g_auto(GStrv) left = file_list(results);
    g_assert_cmpint(g_strv_length(left), ==, 2);
}

static void test_one_server(gconstpointer scenario) {
    g_autofree char *bindir = bindir_option();
    g_autoptr(json_t) report = run(scenario, STRV("--stack", EXAMPLE, bindir), STATUS_OK);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "holds");
}

static void test_suite_on_another_port(void) {
    g_autofree char *bindir = bindir_option();
    const char *probes = testing_file(testing_dir(), "p.yaml",
                                      "- id: port\n  core: true\n  validate:\n    returns_value:\n"
                                      "      sql: SHOW port\n      equals: '6543'\n");
    g_autofree char *step = g_strdup_printf("  - suite: {run: probes, probes: %s}\n", probes);
    g_autoptr(json_t) report = run(
        step, STRV("--stack", example_with("port: 6543\n"), bindir, "--cluster=single"), STATUS_OK);
    g_autofree char *path =
        g_build_filename(json_text_at(report, "run_dir"), "suite", "report.json", NULL);
    g_autoptr(json_t) suite = json_read_file(path, NULL);
    g_assert_cmpstr(json_text_at(suite, "verdict"), ==, "passed");
}

static void test_no_cluster_commands(void) {
    g_autofree char *bindir = bindir_option();
    const char *stack = example_with("cluster_check: {run: [postgres, --help], prints: raft}\n");
    g_auto(ProcessResult) result =
        testing_pglab(STRV("run", "server-kill", "--stack", stack, bindir, "--cluster=async-3",
                           "--results", testing_dir()));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    assert_contains(result.err, "has no cluster commands, so it cannot run on 3 nodes");
}

static void test_report(gconstpointer scenario) {
    g_autoptr(json_t) report = run(scenario, STRV("--seed=1"), STATUS_OK);
    g_assert_true(json_is_true(json_at(report, "expected")));
}

/* Each scenario of a shipped folder that needs no kind cluster. */
static void add_reports(const char *folder) {
    g_autofree char *shipped = g_strconcat("scenarios/", folder, NULL);
    g_auto(GStrv) names = shipped_list(shipped, ".yaml");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat("/stacks/", folder, "/", *name, NULL);
        if (!g_str_has_prefix(*name, "cnpg-") && !g_str_has_prefix(*name, "pgo-"))
            g_test_add_data_func(path, g_intern_string(path + strlen("/stacks/")), test_report);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/stacks/", cases[i].name, NULL);
        if (!cases[i].slow || g_test_slow())
            g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/stacks/described/split", test_described_split);
    g_test_add_func("/stacks/pg_auto_failover-design", test_pg_auto_failover_design);
    g_test_add_func("/real-time/fallback", test_falls_back_to_real_time);
    if (!g_test_slow())
        return g_test_run();
    g_test_add_data_func("/stacks/described/kill", "server-kill", test_one_server);
    g_test_add_data_func("/stacks/described/pause", "server-pause", test_one_server);
    g_test_add_func("/stacks/described/any-node-acks", test_any_node_acks);
    g_test_add_func("/stacks/described/suite-on-another-port", test_suite_on_another_port);
    g_test_add_func("/stacks/described/no-cluster-commands", test_no_cluster_commands);
    add_reports("reports");
    add_reports("findings");
    return g_test_run();
}
