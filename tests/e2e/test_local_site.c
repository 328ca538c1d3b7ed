/* What a node of the local site can and cannot touch, and the read-back of live settings. */
#include "common/pq.h"
#include "site/forward.h"
#include "stacks/postgres/instance.h"
#include "tests/support/rig.h"

static void test_sealed(void) {
    Rig *rig = rig_start(2, STRV(NULL));
    g_assert_cmpstr(rig_shell(rig, "n1", "tail -n +2 /proc/net/route | cut -f 1,2 | tr -d '\\n'"),
                    ==, "eth0\t00004D0A");
    g_assert_null(rig_shell(rig, "n1", "test -w /var/tmp"));
    g_assert_nonnull(rig_shell(rig, "n1", "touch /tmp/mine"));
    g_assert_null(rig_shell(rig, "n2", "test -e /tmp/mine"));
    g_autofree char *who =
        node_exec(site_node(rig->site, "n1"),
                  &(NodeCommand){.argv = STRV("sh", "-c", "id -u; env | grep -c ^PG || true")},
                  SECONDS(60), NULL);
    g_assert_cmpstr(who, ==, "65534\n0\n");
}

static void test_labs_do_not_meet(void) {
    Rig *small = rig_start(1, STRV(NULL));
    Rig *large = rig_start(2, STRV(NULL));
    const char *second = site_node(large->site, "n2")->address;
    g_autoptr(json_t) own = call_finish(
        node_begin_reach(site_node(large->site, "n1"), second, NODE_PROBE_PORT, SECONDS(30)),
        SECONDS(60), NULL);
    g_autoptr(json_t) other = call_finish(
        node_begin_reach(site_node(small->site, "n1"), second, NODE_PROBE_PORT, MILLIS(500)),
        SECONDS(60), NULL);
    g_assert_true(json_is_true(json_at(own, "reached")));
    g_assert_true(json_is_false(json_at(other, "reached")));
}

static void test_live_settings(void) {
    Rig *rig = rig_start_postgres("instances: 1", STRV(NULL));
    Claims claims = {0};
    g_assert_true(claims_get(&rig->deployment, &claims, NULL));
    g_autoptr(json_t) asked = json_pack("{ss si}", "fsync", "on", "max_connections", 100);
    g_autoptr(json_t) live = json_object();
    g_assert_true(instance_check_parameters(&rig->deployment, claims.instances, asked, live, NULL));
    g_assert_cmpstr(json_text_at(live, "max_connections"), ==, "100");
    json_put(asked, "fsync", json_false());
    g_autoptr(GError) error = NULL;
    g_assert_false(
        instance_check_parameters(&rig->deployment, claims.instances, asked, live, &error));
    g_assert_cmpstr(error->message, ==, "fsync is on on n1, not off as asked");

    g_autoptr(Forward) forward =
        forward_new(claims.primary, claims.instances[0].address, 5432, NULL);
    g_autofree char *conninfo = deployment_conninfo(rig->deployment.login, forward_host(forward));
    g_autoptr(Pq) pq = pq_open(conninfo, SECONDS(60), NULL);
    g_assert_cmpint(
        PQgetlength(pq_query(pq, "SELECT repeat('x', 3000000)", NULL, SECONDS(60), NULL), 0, 0), ==,
        3000000);
}

/* The limit is that of a user namespace of the test's own. */
static void test_without_namespaces(void) {
    const char *script = "echo 0 >/proc/sys/user/max_user_namespaces && "
                         "exec \"$0\" assess async-3 --stack postgres --results \"$1\"";
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(
        &(ProcessSpec){.argv = STRV("unshare", "--map-user=1000", "--map-group=1000", "--keep-caps",
                                    "sh", "-c", script, testing_binary(), testing_dir())},
        SECONDS(300), &result, NULL));
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    assert_contains(result.err, "pglab with sudo");
    g_assert_null(strstr(result.err, "inconclusive"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_setenv("PGOPTIONS", "-c default_transaction_read_only=on", TRUE);
    g_test_add_func("/local/sealed", test_sealed);
    g_test_add_func("/local/labs-do-not-meet", test_labs_do_not_meet);
    g_test_add_func("/local/live-settings", test_live_settings);
    g_test_add_func("/local/without-namespaces", test_without_namespaces);
    return g_test_run();
}
