/* Operators' descriptions, and what PGO's makes of a user's manifests. */
#include "lab/run/plan.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/install.h"
#include "stacks/operator/operator.h"
#include "stacks/operator/template.h"
#include "stacks/patroni/members.h"
#include "tests/support/testing.h"

#define HIPPO                                                                               \
    "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {word: hunter2}\n---\n" \
    "apiVersion: postgres-operator.crunchydata.com/v1\nkind: PostgresCluster\n"             \
    "metadata: {name: hippo}\nspec:\n  postgresVersion: 16\n"                               \
    "  instances: [{name: a, replicas: 2}, {name: b}]\n"                                    \
    "  backups: {pgbackrest: {global: {repo1-s3-key: hunter2}}}\n"                          \
    "  config: {parameters: {synchronous_commit: off, archive_command: hunter2}}\n"         \
    "  patroni:\n    leaderLeaseDurationSeconds: 40\n"                                      \
    "    dynamicConfiguration: {synchronous_mode: true, standby_cluster: {host: hunter2}}\n"

static Yaml *yaml_of(const char *text) {
    Yaml *yaml = yaml_parse("test", text, strlen(text), NULL);
    g_test_queue_destroy((GDestroyNotify)yaml_unref, yaml);
    return yaml;
}

static json_t *parsed(const char *text) {
    return yaml_to_json(yaml_of(text));
}

static void assert_json(const json_t *value, const char *expected) {
    g_autoptr(json_t) wanted = parsed(expected);
    if (!json_equal(value, wanted))
        g_error("%s is not %s", json_line(value), expected);
}

static void test_formulas(void) {
    static const struct {
        const char *formula;
        double value;
    } cases[] = {{"2 + 3 * spec.a + 1", 15}, {"spec.none * 2 or spec.a or 9", 4},
                 {"spec.zero or 9", 0},      {"[spec.a, x + 1, 2]", 8},
                 {"spec.sets.*.n", 3},       {"spec.none", -1},
                 {"[1, spec.none, 2]", -1},  {"spec.a * 1e9", -1}};
    g_autoptr(json_t) cluster = parsed("spec: {a: 4, zero: 0, sets: [{n: 2}, {}]}");
    g_autoptr(json_t) names = parsed("x: 7");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = 0;
        gboolean known = formula_value(yaml_of(cases[i].formula), cluster, names, &value, NULL);
        g_assert_cmpfloat(known ? value : -1, ==, cases[i].value);
    }
    for (const char *const *bad = STRV("1 +", "1 - 2", "y", "30s", "''", "[]", "{a: 1}"); *bad;
         bad++)
        g_assert_false(formula_check(yaml_of(*bad), names, NULL));
}

static void test_templates(void) {
    g_autoptr(json_t) values = parsed("n: 2");
    g_autoptr(json_t) cluster = parsed("spec: {mode: quorum, unused: false}");
    g_autoptr(json_t) filled =
        template_fill(yaml_of("{a: ['{n}', '{image}'], b: '{image}', c: null, d: 'x {n}', e: "
                              "'{spec.mode or true}', f: '{spec.unused or true}'}"),
                      values, cluster);
    assert_json(filled, "{a: [2], c: null, d: 'x {n}', e: quorum, f: true}");
}

/* PGO's, with one change. */
static const char *description_with(const char *old, const char *new) {
    g_autoptr(GBytes) shipped = shipped_read("stacks/pgo/operator.yaml");
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(shipped, NULL));
    g_assert_cmpuint(g_string_replace(text, old, new, 1), ==, 1);
    return testing_file(testing_dir(), "mine.yaml", text->str);
}

static void test_bad_descriptions(void) {
    static const char *const cases[][3] = {
        {"  lease:", "  leese:", "did you mean 'lease'"},
        {"service: pglab-ha", "", "needs service"},
        {"service: pglab-ha", "service: ../secrets", "a name has only"},
        {"\"{owner}\"", "\"{ownr}\"", "did you mean 'owner'"},
        {"\"{instances}\"", "{instances}", "put quotes around"},
        {"  failover:", "  fail_over:", "did you mean 'failover'"},
        {"- spec.image", "- image", "does not begin with 'spec.'"},
        {"store: endpoints", "store: etcd", "unknown store"},
        {"roles: {", "timers: {horizon: 1}\nroles: {", "Patroni's keys decide timers"},
        {"roles: {", "collect: {a: leases}\nroles: {", "GROUP/VERSION/PLURAL"},
        {"roles: {", "agent: {log_words: '('}\nroles: {", "no regular expression"},
        {"\npatroni: {", "\n# {", "needs roles.primary_label"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(stack_find(description_with(cases[i][0], cases[i][1]), NULL, &error));
        assert_contains(error->message, "mine.yaml:");
        assert_contains(error->message, cases[i][2]);
    }
}

static void test_abilities(void) {
    const char *file = description_with("  failover:", "  restart_primary:");
    const Stack *mine = stack_find(file, NULL, NULL), *pgo = stack_find("pgo", NULL, NULL);
    g_assert_true(mine->restart && !mine->failover && mine->switchover);
    g_assert_true(!pgo->restart && pgo->failover);
    g_autoptr(GError) error = NULL;
    g_assert_null(stack_find(file, "local", &error));
    assert_contains(error->message, "--site kind");
    g_clear_error(&error);
    g_assert_null(operator_manifest(operator_of(pgo), NULL, "host", &error));
    assert_contains(error->message, "kubectl kustomize");
}

static Plan *plan_of(const char *text, const char *const *sets, GError **error) {
    return plan_create(
        &(RunSpec){.cluster = testing_file(testing_dir(), "hippo.yaml", text), .sets = sets},
        error);
}

static char *differences_of(const Plan *plan) {
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < plan->deployment.differences->len; i++) {
        const Difference *one = &g_array_index(plan->deployment.differences, Difference, i);
        g_string_append_printf(keys, "%s%s ", one->key, one->may_change_verdict ? "!" : "");
    }
    return g_string_free(keys, FALSE);
}

static void test_users_manifest(void) {
    g_autoptr(Plan) plan = plan_of(HIPPO, NULL, NULL);
    const OperatorLab *lab = operator_lab_of(&plan->deployment);
    g_assert_cmpstr(plan->deployment.stack->name, ==, "pgo");
    g_assert_cmpint(lab->instances, ==, 3);
    assert_json(lab->asked,
                "spec: {postgresVersion: 16, config: {parameters: {synchronous_commit: 'off'}}, "
                "patroni: {leaderLeaseDurationSeconds: 40, dynamicConfiguration: "
                "{synchronous_mode: true}}}");
    g_autofree char *differences = differences_of(plan);
    g_assert_cmpstr(differences, ==,
                    "spec.instances spec.backups! spec.config.parameters.archive_command "
                    "spec.patroni.dynamicConfiguration.standby_cluster! Secret ");

    g_autoptr(json_t) list =
        json_pack("{ss sO}", "kind", "List", "items", plan->deployment.kept_files);
    g_autofree char *kept = yaml_from_json(list);
    g_assert_null(strstr(kept, "hunter2"));
    g_autoptr(Plan) again = plan_of(kept, NULL, NULL);
    g_autofree char *same = differences_of(again);
    g_assert_cmpstr(same, ==, differences);
    g_assert_true(json_equal(operator_lab_of(&again->deployment)->asked, lab->asked));
    g_assert_cmpint(operator_lab_of(&again->deployment)->instances, ==, 3);
}

static void test_overrides(void) {
    g_autoptr(Plan) plan = plan_of(
        HIPPO,
        STRV("instances=2", "config.parameters.auto_explain.log_analyze=on",
             "config.parameters.synchronous_commit=null", "patroni.leaderLeaseDurationSeconds=null",
             "spec.patroni.dynamicConfiguration.failsafe_mode=true"),
        NULL);
    const OperatorLab *lab = operator_lab_of(&plan->deployment);
    g_assert_cmpint(lab->instances, ==, 2);
    assert_json(
        lab->asked,
        "spec: {postgresVersion: 16, config: {parameters: {auto_explain.log_analyze: 'on'}},"
        "patroni: {dynamicConfiguration: {synchronous_mode: true, failsafe_mode: true}}}");
    static const char *const refused[][2] = {
        {"postgresVerson=17", "did you mean 'spec.postgresVersion'"},
        {"standby.host=elsewhere", "unknown field"},
        {"config.parameters.restore_command=x", "only the lab may set"},
        {"instances=12", "--set instances"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(plan_of(HIPPO, STRV(refused[i][0]), &error));
        assert_contains(error->message, refused[i][1]);
    }
}

static void test_patroni_keys(void) {
    const PatroniKube store = {"db", TRUE, "role"};
    g_autoptr(json_t) list =
        parsed("items:\n- metadata: {name: db, annotations: {leader: b}}\n"
               "- metadata: {name: db-sync, annotations: {sync_standby: 'a,c', quorum: '1'}}\n");
    g_autoptr(json_t) pods = parsed(
        "- metadata: {name: a, labels: {role: master}, annotations: &up {status: '{\"state\": "
        "\"running\"}'}}\n- metadata: {name: b, annotations: *up}\n"
        "- metadata: {name: c, annotations: *up}\n");
    Node leader = {0};
    Claims claims = {.instances[1].node = &leader, .count = 3};
    patroni_kube_roles(&store, list, pods, &claims);
    g_assert_true(claims.primary == &leader && claims.instances[0].primary);
    g_assert_true(claims.instances[2].synchronous && !claims.instances[1].synchronous);

    g_autoptr(json_t) keys = patroni_kube_keys(&store, json_at(list, "items"), pods);
    g_autoptr(json_t) names = parsed("[a, b, c]");
    g_autoptr(json_t) dynamic = parsed("synchronous_mode: quorum");
    PatroniConfig config = {.dynamic = dynamic, .instances = 3};
    g_assert_true(patroni_has_recorded(&config, keys, names, NULL));
    json_put(dynamic, "synchronous_node_count", json_integer(2));
    g_assert_false(patroni_has_recorded(&config, keys, names, NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/operator/formulas", test_formulas);
    g_test_add_func("/operator/templates", test_templates);
    g_test_add_func("/operator/bad-descriptions", test_bad_descriptions);
    g_test_add_func("/operator/abilities", test_abilities);
    g_test_add_func("/operator/users-manifest", test_users_manifest);
    g_test_add_func("/operator/overrides", test_overrides);
    g_test_add_func("/operator/patroni-keys", test_patroni_keys);
    return g_test_run();
}
