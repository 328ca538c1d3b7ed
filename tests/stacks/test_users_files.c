/* What the stacks say of a user's own files: how the lab differs, and what to change. */
#include "stacks/cnpg/spec.h"
#include "stacks/patroni/config.h"
#include "tests/support/testing.h"

#define BOOTSTRAP "scope: shop\nbootstrap:\n  dcs: {ttl: 30}\n"
#define PATRONI_YML "watchdog: {mode: off}\n" BOOTSTRAP
#define CLUSTER "kind: Cluster\nspec:\n  instances: 3\n"

static void free_deployment(gpointer data) {
    g_autofree Deployment *deployment = data;
    deployment_clear(deployment);
}

static Deployment *plan(const char *stack, const char *site, const char *cluster) {
    Deployment *deployment = g_new(Deployment, 1);
    *deployment = (Deployment){.stack = stack_find(stack, site, NULL),
                               .site = site_new(&site_local, NULL),
                               .cluster = yaml_parse("mine.yml", cluster, strlen(cluster), NULL)};
    g_test_queue_destroy(free_deployment, deployment);
    g_autoptr(GError) error = NULL;
    deployment->stack->plan(deployment, &error);
    g_assert_no_error(error);
    return deployment;
}

/* The keys, each with a '!' if it may change the verdict. Nothing may show the word "hunter2". */
static void assert_differences(const Deployment *deployment, const char *expected) {
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; deployment->differences && i < deployment->differences->len; i++) {
        const Difference *one = &g_array_index(deployment->differences, Difference, i);
        g_string_append_printf(keys, "%s%s%s", i ? " " : "", one->key,
                               one->may_change_verdict ? "!" : "");
        g_assert_null(strstr(one->yours, "hunter2"));
    }
    g_assert_cmpstr(keys->str, ==, expected);
}

static void test_patroni_differences(void) {
    static const char *const cases[][2] = {
        {"name: db1\nrestapi: {authentication: {password: hunter2}}", ""},
        {"tags: {nofailover: false, owner: hunter2}", ""},
        {"tags: {failover_priority: 0}", "tags!"},
        {"etcd3: {hosts: 'a:2379,b:2379,c:2379', password: hunter2}", ""},
        {"etcd3: {hosts: [a, b, c]}\netcd: {members: 1}", "etcd3!"},
        {"etcd3: {srv: hunter2}", "etcd3!"},
        {"etcd: {hosts: a}", ""},
        {"etcd: {hosts: a}\nstore: etcd", "etcd!"},
        {"kubernetes: {namespace: shop}", "kubernetes!"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *file = g_strconcat(PATRONI_YML, cases[i][0], NULL);
        assert_differences(plan("patroni", "local", file), cases[i][1]);
    }
    assert_differences(plan("patroni", "kind", PATRONI_YML "kubernetes: {namespace: a}"), "");
    assert_differences(plan("patroni", "kind", PATRONI_YML "kubernetes: {use_endpoints: true}"),
                       "kubernetes!");
    const Deployment *three =
        plan("patroni", "local", PATRONI_YML "etcd3: {hosts: 'a,b,c', members: 1}");
    g_assert_cmpstr(g_array_index(three->differences, Difference, 0).yours, ==,
                    "is etcd with 3 members");
    g_assert_cmpstr(g_array_index(three->differences, Difference, 0).lab, ==,
                    "is etcd with 1 member");
}

static const Deployment *advise_patroni(const char *file) {
    Deployment *deployment = plan("patroni", "local", file);
    const PatroniConfig *config = deployment->state;
    patroni_find_remedies(deployment, config, config->dynamic);
    return deployment;
}

static void test_patroni_remedies(void) {
    const Deployment *bare = advise_patroni(PATRONI_YML);
    g_assert_cmpstr(bare->remedies.synchronous, ==,
                    "Set synchronous_mode: true and synchronous_mode_strict: true");
    assert_contains(bare->remedies.fencing, "watchdog.mode: required");
    assert_contains(bare->remedies.rejoin, "use_pg_rewind: true");
    g_assert_null(bare->remedies.failover);
    g_assert_null(bare->never_fails_over);

    g_assert_null(advise_patroni(BOOTSTRAP "watchdog: {mode: required}")->remedies.fencing);
    g_assert_cmpstr(advise_patroni("synchronous_mode: quorum")->remedies.synchronous, ==,
                    "Set synchronous_mode_strict: true");
    const Deployment *strict =
        advise_patroni("{synchronous_mode: on, synchronous_mode_strict: on}");
    g_assert_null(strict->remedies.synchronous);
    g_assert_cmpstr(strict->remedies.candidates, ==, "Set synchronous_node_count: 2");
    const Deployment *paused = advise_patroni("pause: true");
    assert_contains(paused->remedies.failover, "pause: false");
    assert_contains(paused->never_fails_over, "pause: true");
    assert_contains(
        advise_patroni("{instances: 2, nodes: {n2: {tags: {nofailover: true}}}}")->never_fails_over,
        "tags of every standby");
}

static void test_patroni_settle(void) {
    const PatroniConfig *config =
        plan("patroni", "local", "{ttl: 60, loop_wait: 7, retry_timeout: 20}")->state;
    g_assert_cmpint(patroni_timers(config->dynamic).settle, ==, SECONDS(27));
}

static void test_etcd_members(void) {
    const Site *site = plan("patroni", "local", PATRONI_YML "etcd: {members: 3}")->site;
    g_assert_null(site_node(site, "control"));
    for (const char *const *name = STRV("control1", "control2", "control3"); *name; name++)
        g_assert_true(site_node(site, *name)->control);
    g_assert_nonnull(site_node(plan("patroni", "local", PATRONI_YML)->site, "control"));
}

#define ANNOTATED \
    "metadata:\n  annotations: {alpha.cnpg.io/failoverQuorum: 'true', owner: hunter2}\n"

static void test_cnpg_differences(void) {
    assert_differences(plan("cnpg", "kind", CLUSTER), "");
    assert_differences(plan("cnpg", "kind",
                            ANNOTATED CLUSTER "  env: [{name: KEY, value: hunter2}]\n"
                                              "  imageCatalogRef: {major: 16}\n"
                                              "  plugins: [{name: hunter2}]\n"
                                              "  storage: {size: 1Ti}\n"),
                       "metadata.annotations.owner spec.env spec.plugins! "
                       "spec.storage spec.imageCatalogRef");
}

static Remedies advise_cnpg(const char *manifest) {
    Deployment *deployment = plan("cnpg", "kind", manifest);
    g_autoptr(json_t) spec = yaml_to_json(yaml_get(deployment->cluster, "spec"));
    cnpg_find_remedies(deployment, spec);
    return deployment->remedies;
}

#define ONE_STANDBY "  postgresql: {synchronous: {method: any, number: 1}}\n"
#define QUORUM "  postgresql: {synchronous: {method: any, number: 1, failoverQuorum: true}}\n"

static void test_cnpg_remedies(void) {
    assert_contains(advise_cnpg(CLUSTER).synchronous, "synchronous: {method: any, number: 1,");
    assert_contains(advise_cnpg(CLUSTER ONE_STANDBY).synchronous, ".failoverQuorum: true");
    g_assert_null(advise_cnpg(CLUSTER QUORUM).synchronous);
    assert_contains(advise_cnpg(CLUSTER QUORUM).candidates, ".number: 2");
    assert_contains(advise_cnpg(CLUSTER).fencing, "smartShutdownTimeout: 0");
    g_assert_null(advise_cnpg(CLUSTER "  smartShutdownTimeout: 0").fencing);
}

static void test_described_server(void) {
    const char *file = testing_file(testing_dir(), "mine.yaml",
                                    "{name: mine, horizon: 5s, start: [mine], port: 26257, "
                                    "restart: on-failure}");
    Deployment *deployment = plan(file, "local", "instances: 1");
    g_assert_cmpint(deployment_sql_port(deployment), ==, 26257);
    g_assert_cmpint(deployment_part(deployment, PART_POSTGRES)->restart.when, ==,
                    RESTART_ON_FAILURE);
    g_assert_null(deployment_part(deployment, PART_STORE));
    g_assert_nonnull(deployment_part(plan(file, "kind", "instances: 1"), PART_STORE));
    g_autoptr(json_t) settings = json_object();
    Timers timers = {0};
    g_assert_true(deployment->stack->read_settings(deployment, settings, &timers, NULL));
    g_assert_cmpint(timers.settle, ==, SECONDS(5));
    assert_contains(deployment->never_fails_over, "one instance");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/users-files/patroni-differences", test_patroni_differences);
    g_test_add_func("/users-files/patroni-remedies", test_patroni_remedies);
    g_test_add_func("/users-files/patroni-settle", test_patroni_settle);
    g_test_add_func("/users-files/etcd-members", test_etcd_members);
    g_test_add_func("/users-files/cnpg-differences", test_cnpg_differences);
    g_test_add_func("/users-files/cnpg-remedies", test_cnpg_remedies);
    g_test_add_func("/users-files/described-server", test_described_server);
    return g_test_run();
}
