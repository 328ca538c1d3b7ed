#include "lab/run/again.h"
#include "stacks/patroni/config.h"
#include "tests/support/testing.h"

#define WAIT "steps: [wait: 1s]\n"

static void assert_refused(const RunSpec *request, ErrorKind kind, const char *message) {
    g_autoptr(GError) error = NULL;
    g_assert_null(plan_create(request, &error));
    assert_contains(error->message, message);
    g_assert_error(error, PGLAB_ERROR, (int)kind);
}

static void test_shipped_scenarios(void) {
    g_auto(GStrv) names = plan_scenario_names();
    g_assert_cmpuint(g_strv_length(names), >=, 5);
    for (char **name = names; *name; name++) {
        gboolean planned = FALSE;
        for (const Stack *const *stack = stack_table(); *stack; stack++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(Plan) plan = plan_create(
                &(RunSpec){.scenario = *name,
                           .stack = (*stack)->name,
                           .site = (*stack)->site,
                           .sets = strstr(*name, "zone") ? STRV("nodes.n1.zone=b") : NULL},
                &error);
            planned |= plan != NULL;
            if (!plan)
                g_assert_error(error, PGLAB_ERROR, ERROR_UNSUPPORTED);
        }
        if (!planned && geteuid() == 0)
            g_error("no stack can run %s", *name);
    }
}

static void test_catalogue_is_whole(void) {
    g_autoptr(Yaml) matrix = yaml_load_named("matrix", "lab/matrix/matrices", "catalogue", NULL);
    g_auto(GStrv) listed = NULL, reports = shipped_list("scenarios/reports", ".yaml");
    g_assert_true(yaml_strings(yaml_get(matrix, "scenarios"), &listed, NULL));
    for (char **name = reports; *name; name++) {
        g_autofree char *scenario = g_strconcat("reports/", *name, NULL);
        if (!g_str_has_prefix(*name, "cnpg-") &&
            !g_strv_contains((const char *const *)listed, scenario))
            g_error("the matrix 'catalogue' lacks %s", scenario);
    }
}

static void test_bad_scenarios(void) {
    static const char *const cases[][2] = {
        {"\nstepz: []", "s.yaml:2: unknown key 'stepz'\nhint: did you mean 'steps'?"},
        {"cluster: async-3", "s.yaml:1: 'steps' is missing"},
        {"steps: []", "s.yaml:1: there are no steps"},
        {"steps:\n- wait: 1s\n- partiton: {isolate: primary}",
         "s.yaml:3: unknown step 'partiton'\nhint: did you mean 'partition'?"},
        {"steps:\n- wait: 5", "s.yaml:2: '5' is not a duration"},
        {"steps:\n- wait: 1s\n  heal: all", "s.yaml:3: a step is one 'name: value' pair"},
        {"steps:\n- heal", "s.yaml:2: a step is one"},
        {"steps:\n- wait: {until: takeovr}", "did you mean 'takeover'?"},
        {"steps:\n- when: {node: primary}", "s.yaml:2: 'when' needs one of log, role, key and run"},
        {"steps:\n- when: {log: '(('}", "s.yaml:2: this is no regular expression"},
        {"steps:\n- when: {role: leader}", "s.yaml:2: unknown role 'leader'"},
        {"steps:\n- when: {key: leader, log: x}", "s.yaml:2: unknown key 'key'"},
        {"steps:\n- when: {role: down, node: control}", "control hosts no instance"},
        {"steps:\n- kill: {node: that-node}", "unknown node or role 'that-node'"},
        {"steps:\n- repeat: {times: 0, steps: [wait: 1s]}",
         "s.yaml:2: expected a whole number from 1"},
        {"steps:\n- repeat: {times: 999, steps: [repeat: {times: 999, steps: [wait: 1s]}]}",
         "more than 100000 steps"},
        {WAIT "cluster: asnyc-3",
         "s.yaml:2: unknown cluster 'asnyc-3'\nhint: did you mean 'async-3'?"},
        {WAIT "stacks: [patrony]", "s.yaml:2: unknown stack 'patrony'"},
        {WAIT "stacks: [./server.yaml]", "s.yaml:2: './server.yaml' is a file"},
        {WAIT "route: haprox", "s.yaml:2: unknown route"},
        {WAIT "workload: {name: ledger, pase: 1s}", "did you mean 'pause'?"},
        {WAIT "workload: {pause: 5}", "s.yaml:2: '5' is not a duration"},
        {WAIT "expect: {durabilty: violated}", "s.yaml:2: unknown invariant 'durabilty'"},
        {WAIT "expect: {durability: lost}", "s.yaml:2: unknown expectation 'lost'"},
        {WAIT "expect: {cnpgg: {durability: any}}", "did you mean 'cnpg'?"},
        {WAIT "expect: {cnpg: {durabilty: any}}", "unknown invariant"},
        {WAIT "expect: {figures: {takeover_s: {at_most: 5s}}}", "s.yaml:2: expected a number"},
        {WAIT "set: {postgresql.parameters.Archive_Command: id}", "cannot be set"},
        {WAIT "set: {\"postgresql.parameters.a=1\\narchive_command\": id}", "cannot be set"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(&(RunSpec){.scenario = testing_file(testing_dir(), "s.yaml", cases[i][0])},
                       ERROR_INPUT, cases[i][1]);
}

static void test_bad_requests(void) {
    const char *name = "async01-baseline";
    assert_refused(&(RunSpec){.scenario = "async01-basline"}, ERROR_INPUT,
                   "did you mean 'async01-baseline'?");
    assert_refused(&(RunSpec){.scenario = "gone.yaml"}, ERROR_INPUT, "cannot read gone.yaml");
    assert_refused(&(RunSpec){.scenario = name, .site = "locl"}, ERROR_INPUT,
                   "did you mean 'local'?");
    assert_refused(&(RunSpec){.scenario = name, .hold = "5 minutes"}, ERROR_INPUT, "--hold");
    assert_refused(&(RunSpec){.scenario = name, .sets = STRV("ttl")}, ERROR_INPUT, "KEY=VALUE");
    assert_refused(&(RunSpec){.scenario = name, .stack = "cnpg", .site = "local"},
                   ERROR_UNSUPPORTED, "--site kind");
    assert_refused(&(RunSpec){.scenario = name, .site = "kind", .time = "skip"}, ERROR_UNSUPPORTED,
                   "the site kind cannot skip time\nhint: use --time real");
    assert_refused(&(RunSpec){.scenario = "sync01-asym-3", .stack = "repmgr"}, ERROR_UNSUPPORTED,
                   "has no cluster sync-q-3");
}

static void test_own_patroni_file(void) {
    g_autoptr(Plan) plan = plan_create(
        &(RunSpec){.cluster = "docs/examples/patroni.yml", .sets = STRV("ttl=45", "instances=4")},
        NULL);
    const PatroniConfig *config = plan->deployment.state;
    g_autofree char *kept = json_line(plan->deployment.kept_files);
    assert_contains(kept, "\"max_connections\":200");
    g_assert_null(strstr(kept, "example"));
    g_assert_cmpint(patroni_timers(config->dynamic).horizon, ==, SECONDS(65));
    g_autoptr(GPtrArray) databases = site_databases(plan->deployment.site);
    g_autoptr(GPtrArray) members = site_controls(plan->deployment.site);
    g_assert_cmpuint(databases->len, ==, 4);
    g_assert_cmpuint(members->len, ==, 3);
}

/* The expected violation is the scenario's own only with the very files that it names. */
static void test_several_files(void) {
    const char *dir = testing_dir();
    const char *one = testing_file(dir, "a.yml", "name: a\nbootstrap: {dcs: {}}");
    const char *other = testing_file(dir, "b.yml", "name: b");
    const char *scenario =
        testing_file(dir, "s.yaml", WAIT "cluster: [a.yml, b.yml]\nexpect: {durability: violated}");
    g_autoptr(Plan) own = plan_create(&(RunSpec){.scenario = scenario}, NULL);
    g_autoptr(Plan) same = plan_create(
        &(RunSpec){.scenario = scenario, .cluster = one, .more_clusters = STRV(other)}, NULL);
    g_autoptr(Plan) fewer = plan_create(&(RunSpec){.scenario = scenario, .cluster = one}, NULL);
    g_assert_cmpstr(site_node(own->deployment.site, "b")->name, ==, "n2");
    g_assert_true(json_equal(own->expect, same->expect));
    g_assert_false(json_equal(own->expect, fewer->expect));
    assert_refused(&(RunSpec){.stack = "postgres", .cluster = dir}, ERROR_UNSUPPORTED,
                   "takes one cluster file");
}

/* A run directory may come from anybody. */
static void test_run_again(void) {
    const char *dir = testing_dir();
    testing_file(dir, "scenario.yaml", WAIT);
    testing_file(dir, "run.json",
                 "{\"format\": 1, \"scenario\": \"s\", \"cluster\": \"c\", \"command\": "
                 "[\"pglab\", \"run\", \"s\", "
                 "\"--patroni\", \"./mine\", \"--stack\", \"mine.yaml\", \"--set\", "
                 "\"a.password=***\", \"--set\", \"ttl=40\", \"--seed\", \"7\"]}");
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    RunSpec spec = {.scenario = dir, .arena = arena};
    g_assert_false(again_read(&spec, &(RunSpec){0}, &error));
    assert_contains(error->message,
                    "again: --stack=mine.yaml --set=a.password=*** --patroni=./mine");
    RunSpec given = run_spec_from_command(
        STRV("pglab", "run", "--patroni", "4.0.7", "--stack", "patroni", "--set", "a.password=x"),
        arena);
    g_assert_true(again_read(&spec, &given, NULL));
    run_spec_merge(&spec, &given);
    g_auto(GStrv) options = run_spec_arguments(&spec, SECRETS_SHOWN);
    g_assert_cmpstrv(options, STRV("--stack=patroni", "--set=a.password=x", "--set=ttl=40",
                                   "--seed=7", "--patroni=4.0.7"));
}

static void test_all_problems_at_once(void) {
    const char *dir = testing_dir();
    testing_file(dir, "c.yml", "instances: 12\netcd: {on: mars}\nnodes: {n7: {zone: b}}");
    const char *scenario =
        testing_file(dir, "s.yaml",
                     "cluster: c.yml\nrout: a\nexpects: b\nworkload: ledgr\nsteps:\n"
                     "- wait: 5\n- partiton: {name: cut}\n- heal: cut\n- kill: {node: n8}");
    g_autoptr(GError) error = NULL;
    g_assert_null(plan_create(&(RunSpec){.scenario = scenario}, &error));
    for (const char *const *place =
             STRV("c.yml:1:", "c.yml:2:", "c.yml:3:", "s.yaml:2:", "s.yaml:3:", "s.yaml:4:",
                  "s.yaml:6:", "s.yaml:7:", "s.yaml:9:");
         *place; place++)
        assert_contains(error->message, *place);
    g_assert_null(strstr(error->message, "s.yaml:8:"));
}

static void test_patroni_releases(void) {
    g_autoptr(Plan) quorum = plan_create(&(RunSpec){.cluster = "sync-q-3"}, NULL);
    g_autoptr(Plan) named = plan_create(&(RunSpec){.cluster = "sync-nq-3"}, NULL);
    g_assert_false(patroni_config_suits(quorum->deployment.state, "3.0.2", NULL));
    g_assert_false(patroni_config_suits(quorum->deployment.state, "3.3.11", NULL));
    g_assert_true(patroni_config_suits(quorum->deployment.state, "4.0.0", NULL));
    g_assert_true(patroni_config_suits(named->deployment.state, "3.0.2", NULL));
}

static void test_command_line(void) {
    g_auto(ProcessResult) help = testing_pglab(STRV("--help"));
    g_auto(GStrv) lines = g_strsplit(help.out, "\n", -1);
    int commands = 0;
    for (char **line = lines; *line; line++) {
        g_autofree char *name =
            g_str_has_prefix(*line, "  ") ? g_strndup(*line + 2, strcspn(*line + 2, " ")) : NULL;
        if (!name)
            continue;
        g_auto(ProcessResult) own = testing_pglab(STRV(name, "--help"));
        g_auto(ProcessResult) wrong = testing_pglab(STRV(name, "--no-such-option"));
        g_assert_cmpint(own.status, ==, STATUS_OK);
        assert_contains(own.out, name);
        g_assert_cmpint(wrong.status, ==, STATUS_BAD_INPUT);
        commands++;
    }
    g_assert_cmpint(commands, >=, 7);

    g_autoptr(json_t) listed = testing_pglab_json(STRV("list", "--json"), STATUS_OK);
    g_assert_cmpstr(json_text_at(json_array_get(json_at(listed, "scenarios"), 0), "name"), ==,
                    "async01-baseline");
    const char *results = testing_dir();
    g_auto(ProcessResult) refused = testing_pglab(
        STRV("run", "async01-baseline", "--pg-bindir", results, "--results", results, "--json"));
    g_assert_cmpint(refused.status, ==, STATUS_BAD_INPUT);
    g_assert_cmpstr(refused.out, ==, "");
    g_auto(GStrv) left = file_list(results);
    g_assert_null(*left);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/shipped-scenarios", test_shipped_scenarios);
    g_test_add_func("/plan/bad-scenarios", test_bad_scenarios);
    g_test_add_func("/plan/bad-requests", test_bad_requests);
    g_test_add_func("/plan/own-patroni-file", test_own_patroni_file);
    g_test_add_func("/plan/several-files", test_several_files);
    g_test_add_func("/plan/run-again", test_run_again);
    g_test_add_func("/plan/all-problems-at-once", test_all_problems_at_once);
    g_test_add_func("/plan/patroni-releases", test_patroni_releases);
    g_test_add_func("/plan/command-line", test_command_line);
    g_test_add_func("/plan/catalogue-is-whole", test_catalogue_is_whole);
    return g_test_run();
}
