/* Patroni on real kind. It uses the lab's cluster if that is up, and else makes one and removes it
 * again. Without a registry, set PGLAB_NODE_IMAGE, PGLAB_IMAGE and PGLAB_TEST_ARCHIVE, which is
 * loaded onto a new cluster. PGLAB_TEST_RUN names a run of the baseline to look at, in place of a
 * new one. The cases depend on their order. */
#include "common/loop.h"
#include "tests/support/testing.h"

#define ON_KIND "--stack", "patroni", "--site", "kind"
#define LONG SECONDS(1500)

static gboolean made_cluster;

static char *output_of(const char *const *argv) {
    g_autoptr(GError) error = NULL;
    char *out = process_output(&(ProcessSpec){.argv = argv}, LONG, &error);
    g_assert_no_error(error);
    return out;
}

static int cluster_status(void) {
    g_auto(ProcessResult) result = testing_pglab(STRV("kind", "status"));
    return result.status;
}

static void test_up(void) {
    const char *archive = g_getenv("PGLAB_TEST_ARCHIVE");
    made_cluster = cluster_status() != STATUS_OK;
    g_free(output_of(STRV(testing_binary(), "kind", "up", "--workers", "3")));
    if (made_cluster && archive)
        g_free(output_of(STRV(testing_binary(), "kind", "load", archive)));
    g_assert_cmpint(cluster_status(), ==, STATUS_OK);
}

static void test_refusals(void) {
    g_auto(ProcessResult) large = testing_pglab(STRV("run", "async01-baseline", ON_KIND, "--set",
                                                     "instances=9", "--results", testing_dir()));
    assert_contains(large.err, "9 instances need a worker each");
    g_assert_cmpint(large.status, ==, STATUS_BAD_INPUT);

    /* Nothing listens there, inside the node. */
    g_auto(ProcessResult) absent =
        testing_pglab(STRV("run", "async01-baseline", ON_KIND, "--image", "127.0.0.1:1/absent:1",
                           "--results", testing_dir()));
    assert_contains(absent.err, "cannot pull the image 127.0.0.1:1/absent:1");
    assert_contains(absent.err, "pglab kind load");
    g_assert_cmpint(absent.status, ==, STATUS_BAD_INPUT);
}

/* One letter for each fault that is in force: cut, paused, killed, cordoned. */
static char *faults_in_force(void) {
    const char *const *checks[] = {
        STRV("docker", "exec", "pglab-worker", "iptables-save"),
        STRV("docker", "inspect", "--format", "{{.State.Status}}", "pglab-worker2"),
        STRV("docker", "exec", "pglab-worker3", "systemctl", "show", "kubelet"),
        STRV("docker", "exec", "pglab-control-plane", "kubectl", "get", "nodes",
             "--kubeconfig=/etc/kubernetes/admin.conf"),
    };
    const char *signs[] = {"-A PGLAB", "paused", "ActiveState=inactive", "SchedulingDisabled"};
    GString *found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autofree char *out = output_of(checks[i]);
        g_string_append_c(found, strstr(out, signs[i]) ? "CPKO"[i] : '-');
    }
    return g_string_free(found, FALSE);
}

static gboolean faults_are(gpointer wanted, GError **why_not) {
    g_autofree char *found = faults_in_force();
    return g_str_equal(found, wanted) || error_set(why_not, ERROR_FAILED, "they are %s", found);
}

static gboolean has_logged(gpointer results, GError **why_not) {
    g_autofree char *path = g_build_filename(results, "latest", "events.jsonl", NULL);
    g_autofree char *events = file_read_text(path, 1 << 24, why_not);
    return events && strstr(events, "node_pause");
}

static void test_runner_dies(void) {
    const char *dir = testing_dir();
    const char *scenario = testing_file(dir, "all.yaml",
                                        "description: Every fault that could outlive a runner.\n"
                                        "cluster: async-3\n"
                                        "steps:\n"
                                        "  - cordon: {node: n3}\n"
                                        "  - partition: {isolate: [n1]}\n"
                                        "  - kill: {node: n3}\n"
                                        "  - pause: {node: n2}\n"
                                        "  - wait: 20m\n");
    ProcessSpec spec = {.argv = STRV(testing_binary(), "run", scenario, ON_KIND, "--results", dir)};
    g_autoptr(GSubprocess) runner = process_spawn(&spec, 0, NULL);
    g_autoptr(GError) error = NULL;
    loop_until("the faults", has_logged, (gpointer)dir, SECONDS(1), SECONDS(600), &error);
    g_assert_no_error(error);
    g_autofree char *before = faults_in_force();
    g_assert_cmpstr(before, ==, "CPKO");
    g_subprocess_force_exit(runner);
    loop_until("the faults to lift", faults_are, "----", SECONDS(1), SECONDS(120), &error);
    g_assert_no_error(error);
}

static void test_baseline(void) {
    const char *results = testing_dir();
    g_autofree char *dir = g_strdup(g_getenv("PGLAB_TEST_RUN"));
    if (!dir) {
        g_free(output_of(
            STRV(testing_binary(), "run", "async01-baseline", ON_KIND, "--results", results)));
        dir = g_build_filename(results, "latest", NULL);
    }
    g_autoptr(json_t) report = testing_pglab_json(STRV("check", dir, "--json"), STATUS_FAILED);
    g_assert_cmpstr(json_text_at(report, "verdict"), ==, "violated");
    g_assert_cmpint(json_integer_value(json_at(report, "lost_clean_acks")), >, 0);
    g_assert_cmpfloat(json_number_value(json_at(report, "takeover_s")), >, 0);

    g_autofree char *stack = g_build_filename(dir, "stack", NULL);
    g_free(output_of(STRV("grep", "-r", "-q", "promoted self to leader", stack)));
    g_auto(ProcessResult) leaks = {0};
    ProcessSpec search = {.argv = STRV("grep", "-rE", "password=|PRIVATE KEY", dir)};
    g_assert_true(process_run(&search, SECONDS(60), &leaks, NULL));
    g_assert_cmpstr(leaks.out, ==, "");
}

/* Each step proves its own effect, and a run with a step that cannot is inconclusive. */
static void test_pod_faults(void) {
    if (!g_test_slow()) {
        g_test_skip("it takes minutes; give -m slow");
        return;
    }
    const char *dir = testing_dir();
    const char *scenario = testing_file(dir, "pods.yaml",
                                        "cluster: sync-q-3\n"
                                        "steps:\n"
                                        "  - link: {pod: standby, delay: 100ms}\n"
                                        "  - partition: {pod: other-standby}\n"
                                        "  - heal: all\n"
                                        "  - kill: {node: control, process: store}\n"
                                        "  - wait: 5s\n"
                                        "  - heal: all\n"
                                        "  - wait: {until: converged}\n"
                                        "  - kill_pod: {node: standby}\n"
                                        "  - wait: {until: converged}\n"
                                        "  - evict: {node: standby}\n"
                                        "  - wait: {until: converged}\n"
                                        "  - drain: {node: standby}\n"
                                        "  - heal: all\n"
                                        "  - wait: {until: converged}\n"
                                        "  - rolling_update: {}\n");
    g_free(output_of(STRV(testing_binary(), "run", scenario, ON_KIND, "--results", dir)));
}

static void test_down(void) {
    if (!made_cluster) {
        g_test_skip("the cluster was there before");
        return;
    }
    g_free(output_of(STRV(testing_binary(), "kind", "down")));
    g_assert_cmpint(cluster_status(), !=, STATUS_OK);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("PGLAB_KIND_CLUSTER");
    g_test_add_func("/cluster/up", test_up);
    g_test_add_func("/cluster/refusals", test_refusals);
    g_test_add_func("/cluster/runner-dies", test_runner_dies);
    g_test_add_func("/cluster/baseline", test_baseline);
    g_test_add_func("/cluster/pod-faults", test_pod_faults);
    g_test_add_func("/cluster/down", test_down);
    return g_test_run();
}
