/* What the lab makes of a Cluster manifest and of the operator's. */
#include "stacks/cnpg/spec.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/install.h"
#include "stacks/operator/operator.h"
#include "tests/support/testing.h"

static json_t *parsed(const char *text) {
    g_autoptr(Yaml) yaml = yaml_parse("test", text, strlen(text), NULL);
    return yaml_to_json(yaml);
}

static void assert_json(const json_t *value, const char *expected) {
    g_autoptr(json_t) wanted = parsed(expected);
    g_autofree char *text = json_line(value);
    if (!json_equal(value, wanted))
        g_error("%s is not %s", text, expected);
}

static json_t *spec_of(const char *text, const char *set, json_t *left_out, GError **error) {
    g_autoptr(Yaml) manifest = yaml_parse("mine.yaml", text, strlen(text), NULL);
    g_autoptr(json_t) overrides = json_loads(set, 0, NULL);
    return cnpg_spec(manifest, overrides, left_out, error);
}

static const Operator *cnpg(void) {
    return operator_of(stack_find("cnpg", NULL, NULL));
}

static Timers timers_of(json_t *spec) {
    g_autoptr(json_t) cluster = json_pack("{so}", "spec", json_deep_copy(spec));
    Timers timers;
    cnpg_spec_make_effective(cluster);
    g_assert_true(formula_timers(cnpg()->timers, cluster, SECONDS(50), &timers, NULL));
    return timers;
}

static void test_matrix(void) {
    static const struct {
        const char *name;
        int instances, synchronous;
        gboolean quorum;
    } rows[] = {{"async-3", 3, 0, FALSE}, {"sync-nq-3", 3, 1, FALSE}, {"sync-nq-5", 5, 2, FALSE},
                {"sync-q-2", 2, 1, TRUE}, {"sync-q-3", 3, 1, TRUE},   {"sync-q-5", 5, 2, TRUE}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Yaml) file =
            yaml_load_named("cluster", "stacks/cnpg/clusters", rows[i].name, NULL);
        g_autoptr(json_t) left_out = json_array();
        g_autoptr(json_t) spec = cnpg_spec(file, NULL, left_out, NULL);
        g_assert_cmpint(json_integer_value(json_at(spec, "instances")), ==, rows[i].instances);
        g_autoptr(json_t) cluster = json_pack("{sO}", "spec", spec);
        double awaited = -1;
        formula_value(cnpg()->synchronous, cluster, NULL, &awaited, NULL);
        g_assert_cmpfloat(awaited, ==, rows[i].synchronous);
        g_assert_cmpint(json_is_true(json_at(spec, "postgresql.synchronous.failoverQuorum")), ==,
                        rows[i].quorum);
        assert_json(left_out, "[]");
    }
}

static void test_production_manifest(void) {
    g_autoptr(json_t) left_out = json_array();
    g_autoptr(json_t) spec = spec_of(
        "kind: Cluster\nspec:\n  instances: 3\n  failoverDelay: 7\n  stopDelay: 60\n"
        "  backup: {barmanObjectStore: {destinationPath: 's3://live'}}\n"
        "  bootstrap: {initdb: {dataChecksums: true, secret: {name: live}}}\n"
        "  env: [{name: KEY, value: hunter2}]\n  storage: {size: 4Ti, storageClass: fast}\n",
        "{\"smartShutdownTimeout\": 0, \"instances\": 5, \"stopDelay\": null,"
        "\"postgresql.parameters.fsync\": false, \"postgresql.parameters.a.b\": 3}",
        left_out, NULL);
    assert_json(left_out, "[backup, bootstrap.initdb.secret, env, storage]");
    assert_json(spec, "{instances: 5, failoverDelay: 7, smartShutdownTimeout: 0,"
                      "bootstrap: {initdb: {dataChecksums: true}}, storage: {size: 1Gi},"
                      "postgresql: {parameters: {fsync: 'off', a.b: '3'}},"
                      "resources: {requests: {cpu: 100m}},"
                      "imagePullPolicy: IfNotPresent}");
}

static void test_bad_manifest(void) {
    static const char *const cases[][3] = {
        {"spec: {instances: 2, postgresql: {synchronous: {number: 2, standbyNamesPre: [far]}}}",
         "{}", "mine.yaml:1: a commit waits for 2 standbys, and the Cluster itself offers 1"},
        {"kind: Cluster", "{}", "spec"},
        {"kind: Cluster\nspec:\n  instances: 10", "{}", "mine.yaml:3: "},
        {"kind: Cluster\nspec: {instances: 3}", "{\"instances\": \"many\"}", "--set instances"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) left_out = json_array();
        g_assert_null(spec_of(cases[i][0], cases[i][1], left_out, &error));
        g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
        assert_contains(error->message, cases[i][2]);
    }
}

static void test_live_settings(void) {
    g_autoptr(json_t) asked = parsed(
        "{smartShutdownTimeout: 0, postgresql: {synchronous: {number: 1, failoverQuorum: false}}}");
    g_autoptr(json_t) live =
        parsed("{smartShutdownTimeout: 0, stopDelay: 9, postgresql: {synchronous: {number: 1}}}");
    g_autoptr(json_t) settings = json_object();
    g_assert_true(cnpg_spec_settings(asked, live, settings, NULL));
    g_assert_true(json_equal(settings, live));

    /* An operator that is too old for a setting drops it. */
    g_autoptr(GError) error = NULL;
    json_put(asked, "postgresql.synchronous.failoverQuorum", json_true());
    g_assert_false(cnpg_spec_settings(asked, live, settings, &error));
    assert_contains(error->message, "postgresql.synchronous is {\"number\":1}, not");
}

static void test_horizon(void) {
    static const struct {
        const char *spec;
        int seconds;
    } cases[] = {
        {"{}", 225},
        {"{smartShutdownTimeout: 0}", 125},
        {"{stopDelay: 180}", 125},
        {"{livenessProbeTimeout: 100}", 295},
        {"{probes: {liveness: {periodSeconds: 20, failureThreshold: 6}}}", 315},
        {"{failoverDelay: 300}", 425},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) spec = parsed(cases[i].spec);
        g_assert_cmpint(timers_of(spec).horizon, ==, SECONDS(cases[i].seconds));
    }
}

static void test_notice(void) {
    g_autoptr(json_t) spec = parsed("{failoverDelay: 30}");
    g_assert_cmpint(timers_of(spec).notice, ==, SECONDS(95));
    json_put(spec, "livenessProbeTimeout", json_integer(100));
    g_assert_cmpint(timers_of(spec).notice, ==, SECONDS(155));
}

static void test_operator_manifest(void) {
    const char *file = testing_file(
        testing_dir(), "operator.yaml",
        "apiVersion: apps/v1\nkind: Deployment\n"
        "metadata: {name: cnpg-controller-manager, namespace: cnpg-system}\n"
        "spec: {template: {spec: {containers: [{image: theirs, imagePullPolicy: Always,\n"
        "  env: [{name: OPERATOR_IMAGE_NAME, value: theirs}]}]}}}\n");
    g_autoptr(json_t) options =
        json_pack("{ss ss}", "operator-manifest", file, "operator-image", "mine");
    g_autoptr(json_t) objects = operator_manifest(cnpg(), options, "lab-control-plane", NULL);
    json_t *pod = json_at(kube_find(objects, "kind", "Deployment"), "spec.template.spec");
    assert_json(json_at(pod, "containers"), "[{image: mine, imagePullPolicy: IfNotPresent,"
                                            "env: [{name: OPERATOR_IMAGE_NAME, value: mine}]}]");
    assert_json(json_at(pod, "nodeSelector"), "{kubernetes.io/hostname: lab-control-plane}");

    g_autoptr(GError) error = NULL;
    json_put(options, "operator-manifest", json_string(testing_file(testing_dir(), "empty", "")));
    g_assert_null(operator_manifest(cnpg(), options, "x", &error));
    assert_contains(error->message, "has no Deployment cnpg-system/cnpg-controller-manager");
}

static void test_unreachable_manifest(void) {
    /* A port that is ours, and on which nothing listens. */
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(socket, any, FALSE, NULL));
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    g_autoptr(json_t) options =
        json_pack("{so}", "operator-manifest",
                  json_sprintf("http://127.0.0.1:%d/cnpg.yaml",
                               g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound))));
    g_autoptr(GError) error = NULL;
    g_assert_null(operator_manifest(cnpg(), options, "x", &error));
    assert_contains(error->message, "cannot download http://127.0.0.1:");
    assert_contains(error->message, "--operator-manifest FILE");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_setenv("no_proxy", "*", TRUE);
    g_test_add_func("/cnpg/matrix", test_matrix);
    g_test_add_func("/cnpg/production-manifest", test_production_manifest);
    g_test_add_func("/cnpg/bad-manifest", test_bad_manifest);
    g_test_add_func("/cnpg/live-settings", test_live_settings);
    g_test_add_func("/cnpg/horizon", test_horizon);
    g_test_add_func("/cnpg/notice", test_notice);
    g_test_add_func("/cnpg/operator-manifest", test_operator_manifest);
    g_test_add_func("/cnpg/unreachable-manifest", test_unreachable_manifest);
    return g_test_run();
}
