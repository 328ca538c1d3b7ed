/* Probe files and their placeholders. */
#include "suite/probe/expand.h"
#include "suite/probe/probe.h"
#include "suite/step.h"
#include "tests/support/testing.h"

static void test_shipped(void) {
    g_autoptr(GPtrArray) probes = probes_load(NULL, NULL);
    g_autoptr(GHashTable) topics = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        g_assert_nonnull(probe->description);
        g_hash_table_add(topics, probe->topic);
    }
    g_assert_cmpuint(probes->len, >=, 150);
    g_assert_cmpuint(g_hash_table_size(topics), ==, 13);
}

static void test_tree(void) {
    const char *dir = testing_dir();
    testing_file(dir, "my domain/bare.yaml",
                 "\xEF\xBB\xBF- id: caf\xC3\xA9\r\n\r\n  probe: SELECT 1\r\n  teardown:\r\n"
                 "  expect_error: 23505\r\n  supported_versions: [15, 17]\r\n");
    testing_file(dir, "other/keyed.yml",
                 "tests:\n- id: b\n  core: true\n  validate:\n    setup: [ANALYZE]\n"
                 "    explain_uses: {sql: TABLE t, node_type: Seq Scan}\n");
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) probes = probes_load(dir, &error);
    g_assert_no_error(error);
    const Probe *first = probes->pdata[0];
    g_assert_cmpstr(first->id, ==, "caf\xC3\xA9");
    g_assert_cmpstr(first->domain, ==, "my domain");
    g_assert_cmpstr(first->topic, ==, "bare");
    g_assert_cmpstr(first->expect_error, ==, "23505");
    g_assert_null(first->teardown[0]);
    g_assert_true(probe_supports(first, 17) && !probe_supports(first, 16) && !first->core);
    const Probe *second = probes->pdata[1];
    g_assert_cmpint(second->validate, ==, VALIDATE_EXPLAIN_USES);
    g_assert_true(second->core && probe_supports(second, 14));
}

static void test_refusals(void) {
    static const char *const cases[][2] = {
        {"- id: a\n  prob: [x]\n", "t.yaml:2: "},
        {"- id: a\n  probe: [x]\n  core: ture\n", "t.yaml:3: "},
        {"- id: a\n  probe: [x]\n  expect_error: unique\n", "t.yaml:3: expect_error takes"},
        {"- id: a\n  probe: [x]\n  supported_versions: [pg15]\n", "t.yaml:3: "},
        {"- id: a\n  validate:\n    returns_value: {sql: x, equal: y}\n", "mean 'equals'"},
        {"- id: a\n  validate:\n    returns_value: {sql: x}\n", "t.yaml:3: "},
        {"- id: a\n  validate:\n    setup: [x]\n", "t.yaml:3: validate needs"},
        {"- id: a\n  validate:\n    explain_contains: {sql: x}\n", "needs contains or"},
        {"- id: a\n  validate:\n    returns_value: {}\n    explain_uses: {}\n",
         "t.yaml:4: a probe"},
        {"- id: a\n  probe:\n    - SELECT 'a: b'\n", "t.yaml:3: "},
        {"- id: a\n", "tests nothing"},
        {"- {id: a, probe: x}\n- {id: a, probe: x}\n", "t.yaml:2: the id 'a' is taken"},
        {"test: []\n", "mean 'tests'"},
        {"tests: []\n", "has no probes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(probes_load(testing_file(testing_dir(), "d/t.yaml", cases[i][0]), &error));
        g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
        assert_contains(error->message, cases[i][1]);
    }
}

static void test_placeholders(void) {
    static const char *const cases[][2] = {
        {"CREATE ROLE r_{runid}", "CREATE ROLE r_run_1"},
        {"TABLE {runid}.t", "TABLE run_1.t"},
        {"GRANT r TO {user}", "GRANT r TO \"user\""},
        {"CREATE ROLE {user}_2", "CREATE ROLE user_2"},
        {"SELECT 'it''s {dbname}'", "SELECT 'it''s o''k\"\\'"},
        {"SELECT E'\\'{dbname}'", "SELECT E'\\'o''k\"\\\\'"},
        {"TABLE \"x{dbname}\"", "TABLE \"xo'k\"\"\\\""},
        {"TABLE T_{dbname}", "TABLE \"t_o'k\"\"\\\""},
        {"DO $a$ PERFORM '{dbname}' $a$, $${user}$$", "DO $a$ PERFORM 'o''k\"\\' $a$, $$user$$"},
        {"SELECT $$'$$, '{dbname}', $1", "SELECT $$'$$, 'o''k\"\\', $1"},
        {"-- don't {dbname}\n/* ' /* */ {user} */ {user}",
         "-- don't {dbname}\n/* ' /* */ {user} */ \"user\""},
        {"SELECT '{1,2}', '{other}'", "SELECT '{1,2}', '{other}'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sql =
            expand_sql(cases[i][0], &(Placeholders){"run_1", "o'k\"\\", "user"}, NULL);
        g_assert_cmpstr(sql, ==, cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(expand_sql("DO $$ '{user}' $$", &(Placeholders){"r", "d", "a$$b"}, &error));
    assert_contains(error->message, "would end the $$");
}

/* However broken its quoting, text without placeholders comes through as it is. */
static void test_text_is_kept(void) {
    static const char alphabet[] = "'\"$\\eE-/*{}a1 \n";
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 20000; round++) {
        g_autofree char *text = g_malloc0(16);
        for (int i = 0, length = g_rand_int_range(random, 0, 16); i < length; i++)
            text[i] = alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];
        g_autofree char *sql = expand_sql(text, &(Placeholders){"r", "d", "u"}, NULL);
        g_assert_cmpstr(sql, ==, text);
    }
}

static void test_step(void) {
    static const char *const cases[][2] = {
        {"all", NULL},
        {"[regress, probes]", NULL},
        {"{run: probes, category: Indexing, timeout: 5s}", NULL},
        {"regres", "did you mean 'regress'"},
        {"{run: probes, category: nothing}", "s.yaml:1: the options select no test"},
        {"{probes: absent.yaml}", "absent.yaml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yaml) args = yaml_parse("s.yaml", cases[i][0], strlen(cases[i][0]), NULL);
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(suite_step_check(args, &error), ==, !cases[i][1]);
        if (cases[i][1])
            assert_contains(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/probes/shipped", test_shipped);
    g_test_add_func("/probes/tree", test_tree);
    g_test_add_func("/probes/refusals", test_refusals);
    g_test_add_func("/probes/placeholders", test_placeholders);
    g_test_add_func("/probes/text-is-kept", test_text_is_kept);
    g_test_add_func("/probes/step", test_step);
    return g_test_run();
}
