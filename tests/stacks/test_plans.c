/* What the stacks decide before anything is deployed. */
#include "stacks/cluster.h"
#include "stacks/described/description.h"
#include "stacks/routes/login.h"
#include "stacks/survey.h"
#include "tests/support/testing.h"

#define SERVER "name: mine\nhorizon: 5s\nstart: [mine, serve]\n"

/* `stack` is a name, or the text of a description. */
static gboolean plan(Deployment *deployment, const char *stack, const char *cluster,
                     const char *overrides, GError **error) {
    *deployment = (Deployment){.site = site_new(&site_local, NULL),
                               .cluster = yaml_parse("c.yaml", cluster, strlen(cluster), NULL),
                               .overrides = json_loads(overrides, 0, NULL),
                               .versions = json_object()};
    if (strchr(stack, '\n'))
        stack = testing_file(testing_dir(), "my server.yaml", stack);
    deployment->stack = stack_find(stack, NULL, error);
    return deployment->stack && deployment->stack->plan(deployment, error);
}

static void test_shipped_clusters(void) {
    for (const char *const *name =
             STRV("postgres", "repmgr", "pg_auto_failover", "rupg", SERVER "enrol: []\n");
         *name; name++) {
        g_auto(Deployment) first = {0};
        g_assert_true(plan(&first, *name, "instances: 1", "{}", NULL));
        g_auto(GStrv) clusters = shipped_list(first.stack->clusters, ".yaml");
        g_assert_true(g_strv_contains((const char *const *)clusters, "async-3"));
        for (char **cluster = clusters; *cluster; cluster++) {
            g_autofree char *path = g_strdup_printf("%s/%s.yaml", first.stack->clusters, *cluster);
            g_autoptr(GBytes) text = shipped_read(path);
            g_autoptr(GError) error = NULL;
            g_auto(Deployment) deployment = {0};
            plan(&deployment, *name, g_bytes_get_data(text, NULL), "{}", &error);
            g_assert_no_error(error);
            g_assert_nonnull(site_node(deployment.site, "control"));
        }
    }
}

static void test_refusals(void) {
    static const struct {
        const char *stack, *cluster, *overrides, *message;
    } cases[] = {
        {"postgress", "instances: 1", "{}", "did you mean 'postgres'"},
        {"./absent.yaml", "instances: 1", "{}", "absent.yaml"},
        {"postgres", "instances: 10", "{}", "c.yaml:1: expected a whole number from 1 to 9"},
        {"postgres", "instances: 2\nsynchronous: 2", "{}",
         "c.yaml:2: expected a whole number from 0 to 1"},
        {"postgres", "instances: 2", "{\"instance\": 3}", "unknown key 'instance'"},
        {"postgres", "instances: 2", "{\"synchronous\": 5}", "after --set"},
        {"postgres", "instances: 1\nparameters: {archive_command: x}", "{}",
         "c.yaml:2: only the lab may set archive_command"},
        {"postgres", "instances: 1\nparameters: {\"a = 1\\nb\": x}", "{}",
         "not the name of a setting"},
        {"postgres", "instances: 1\nparameters: {work_mem: \"1\\nb\"}", "{}", "on one line"},
        {"repmgr", "instances: 2\nrepmgr: {promote_command: x}", "{}",
         "c.yaml:2: unknown key 'promote_command'"},
        {"pg_auto_failover", "instances: 3\nnumber_sync_standbys: 2", "{}", "from 0 to 1"},
        {"pg_auto_failover", "instances: 3\nmonitor: {health_check_period: soon}", "{}",
         "c.yaml:2: expected a whole"},
        {"rupg", "instances: 2\nnodes: {n3: {a: b}}", "{}", "c.yaml:2: there is no node 'n3'"},
        {SERVER, "instances: 2", "{}", "does not say how a second node joins"},
        {SERVER, "instances: 1\nsettings: {a: b}", "{}", "has no 'setting'"},
        {"name: mine\nhorizon: 5s\n", "instances: 1", "{}", "'start' is missing"},
        {"name: ../x\nhorizon: 5s\nstart: [x]\n", "instances: 1", "{}", ":1: a name has only"},
        {"name: x\nhorizon: 5s\nstart: x serve\n", "instances: 1", "{}", ":3: a command is a list"},
        {SERVER "init: [[]]", "instances: 1", "{}", ":4: a command is a list"},
        {SERVER "init: [[x, {dir}]]", "instances: 1", "{}", "put quotes around"},
        {SERVER "init: [[x, '{dri}']]", "instances: 1", "{}", ":4: unknown placeholder 'dri'"},
        {SERVER "setting: ['{dir}']", "instances: 1", "{}", "unknown placeholder 'dir'"},
        {SERVER "files: {../x: y}", "instances: 1", "{}", "not a plain file name"},
        {SERVER "admin: user=x hostaddr=10.77.0.9", "instances: 1", "{}",
         ":4: expected libpq keywords"},
        {SERVER "login: postgres://x", "instances: 1", "{}", ":4: expected libpq keywords"},
        {SERVER "port: 80", "instances: 1", "{}", "from 1024"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Deployment) deployment = {0};
        g_assert_false(
            plan(&deployment, cases[i].stack, cases[i].cluster, cases[i].overrides, &error));
        assert_contains(error->message, cases[i].message);
    }
}

static void test_missing_program(void) {
    g_autoptr(GError) error = NULL;
    g_auto(Deployment) deployment = {0};
    g_assert_true(plan(&deployment, SERVER "install: make mine", "instances: 1", "{}", NULL));
    g_assert_false(deployment.stack->prepare(&deployment, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message,
                    ":3: the program mine was not found\nhint: install it: make mine");
}

static void test_described_plan(void) {
    g_auto(Deployment) deployment = {0};
    g_assert_true(plan(&deployment,
                       "\xef\xbb\xbf"
                       "name: mine\r\nhorizon: 5s\r\nstart: [mine]\r\nenrol: [[join]]\r\n"
                       "port: 26257\r\nany_node_acks: true\r\nlogin: user='a b'\r\n",
                       "instances: 2", "{\"instances\": 3}", NULL));
    g_assert_cmpstr(deployment.stack->name, ==, "mine");
    g_assert_nonnull(site_node(deployment.site, "n3"));
    g_assert_true(deployment.any_node_acks);
    g_assert_cmpint(deployment_sql_port(&deployment), ==, 26257);
    g_autofree char *user = login_field(&deployment, "user");
    g_assert_cmpstr(user, ==, "a b");
}

static void test_sites(void) {
    g_autoptr(GError) error = NULL;
    g_assert_cmpstr(stack_find("rupg", NULL, NULL)->site, ==, "local");
    g_assert_cmpstr(stack_find("rupg", "kind", NULL)->site, ==, "kind");
    g_assert_cmpstr(stack_find(testing_file(testing_dir(), "s.yaml", SERVER), "kind", NULL)->site,
                    ==, "kind");
    g_assert_null(stack_find("repmgr", "kind", &error));
    assert_contains(error->message, "use --site local");
}

static void test_text(void) {
    g_autoptr(json_t) values = json_pack("{ss ss}", "dir", "/a {node}", "node", "n1");
    g_autofree char *filled = description_fill("{dir}/{node} ${dir} {{dir}} {\"k\": 1} é", values);
    g_assert_cmpstr(filled, ==, "/a {node}/n1 ${dir} {{dir}} {\"k\": 1} é");

    static const char text[] = "a: {b: \"it's \\\\ so\"}";
    g_autoptr(Yaml) map = yaml_parse("c", text, strlen(text), NULL);
    g_autoptr(json_t) settings = json_object();
    g_autoptr(GString) conf = g_string_new(NULL);
    g_assert_true(cluster_settings(map, NULL, settings, NULL));
    cluster_append_conf(conf, settings);
    g_assert_cmpstr(conf->str, ==, "a.b = 'it''s \\\\ so'\n");
}

/* Each node's answer is '-' for none, 's' for a standby, 'p' for a primary without a term, or a
 * primary's term. After the colon comes the node that is chosen. */
static void test_survey(void) {
    static const char *const stories[][6] = {
        {"1ss:1", "-ss:1", "12s:2", "1-s:2", "1s3:3", "1ss:1"},
        {"sss:-", "pss:1", "pps:1", "-ps:2", "pps:2", "sss:-"},
    };
    g_auto(Deployment) deployment = {0};
    g_assert_true(plan(&deployment, "postgres", "instances: 3", "{}", NULL));
    for (guint i = 0; i < deployment.site->nodes->len; i++)
        ((Node *)deployment.site->nodes->pdata[i])->address = g_strdup("10.77.0.1");
    for (size_t story = 0; story < G_N_ELEMENTS(stories); story++) {
        Survey survey = {0};
        for (size_t turn = 0; turn < G_N_ELEMENTS(stories[0]); turn++) {
            const char *said = stories[story][turn];
            g_autoptr(json_t) answers = json_array();
            for (const char *c = said; *c != ':'; c++)
                json_array_append_new(
                    answers,
                    *c == '-' ? json_null()
                              : json_pack("{ss so}", "leads", *c == 's' ? "f" : "t", "term",
                                          g_ascii_isdigit(*c) ? json_stringn(c, 1) : json_null()));
            Claims claims;
            claims_init(&claims, &deployment);
            survey_choose(&survey, &claims, answers);
            g_assert_cmpstr(claims.primary ? claims.primary->name + 1 : "-", ==, said + 4);
        }
    }
}

/* A control proves a cure only if nothing but the configuration differs. */
static void test_controls(void) {
    g_auto(GStrv) names = shipped_list("scenarios/reports", "-control.yaml");
    g_assert_cmpint(g_strv_length(names), >=, 8);
    for (char **name = names; *name; name++) {
        g_autofree char *control_name = g_strconcat(*name, "-control", NULL);
        g_autoptr(Yaml) report_file = yaml_load_named("report", "scenarios/reports", *name, NULL);
        g_autoptr(Yaml) control_file =
            yaml_load_named("report", "scenarios/reports", control_name, NULL);
        g_autoptr(json_t) report = yaml_to_json(report_file);
        g_autoptr(json_t) control = yaml_to_json(control_file);
        for (const char *const *key = STRV("report", "stacks", "steps"); *key; key++)
            g_assert_true(json_equal(json_at(report, *key), json_at(control, *key)));
        g_assert_false(json_equal(json_at(report, "expect"), json_at(control, "expect")));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stacks/shipped-clusters", test_shipped_clusters);
    g_test_add_func("/stacks/refusals", test_refusals);
    g_test_add_func("/stacks/missing-program", test_missing_program);
    g_test_add_func("/stacks/described-plan", test_described_plan);
    g_test_add_func("/stacks/sites", test_sites);
    g_test_add_func("/stacks/text", test_text);
    g_test_add_func("/stacks/survey", test_survey);
    g_test_add_func("/stacks/controls", test_controls);
    return g_test_run();
}
