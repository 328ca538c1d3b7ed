/* `pglab kind` on a machine that lacks something, and beside a cluster that is not its own. Scripts
 * stand in for docker and kind, and log how they are called. */
#include <glib/gstdio.h>

#include "tests/support/testing.h"

static const char *tools;

static void start_with_no_tools(void) {
    tools = testing_dir();
    g_setenv("PATH", tools, TRUE);
    g_setenv("PGLAB_CACHE", testing_dir(), TRUE);
}

static void install(const char *name, const char *body) {
    g_autofree char *script = g_strdup_printf("#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n%s\n", body);
    g_chmod(testing_file(tools, name, script), 0700);
}

static void assert_refused(const char *const *args, const char *cause, const char *remedy) {
    g_auto(ProcessResult) result = testing_pglab(args);
    assert_contains(result.err, cause);
    assert_contains(result.err, remedy);
    g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
}

static void test_missing_tools(void) {
    start_with_no_tools();
    assert_refused(STRV("kind", "up"), "docker is not installed", "hint: install it");
    install("docker", "echo 'permission denied' >&2; exit 1");
    assert_refused(STRV("kind", "status"), "permission denied", "docker group");
    install("docker", "");
    assert_refused(STRV("kind", "up"), "kind is not installed", "hint: install it");
    assert_refused(STRV("kind", "status"), "no kind cluster 'pglab'", "make cluster-up");
    assert_refused(STRV("kind", "up", "--workers", "0"), "--workers: '0'", "from 1 to 9");
    assert_refused(STRV("kind", "upp"), "unknown verb", "did you mean 'up'");
    install("kind", "echo kind v0.20.0 go1.20.4 linux/amd64");
    assert_refused(STRV("kind", "up"), "kind v0.20.0 is too old", "v0.27.0 or later");
    install("kind", "");
    install("docker", "case $1 in image | pull) echo 'no such host' >&2; exit 1; esac");
    assert_refused(STRV("kind", "up", "--workers", "1"),
                   "Pulling kindest/node:v1.34.0@sha256:", "--node-image");
}

static void test_foreign_cluster(void) {
    start_with_no_tools();
    install("kind", "");
    install("docker", "[ $1 = ps ] && echo id || echo '[{\"Name\": \"/pglab-control-plane\","
                      "\"State\": {\"Running\": true}}]'");
    assert_refused(STRV("kind", "down"), "did not make", "--kind-cluster pglab");
    assert_refused(STRV("kind", "install-cnpg"), "did not make", "--kind-cluster pglab");
    assert_refused(STRV("kind", "down", "--kind-cluster", "pglab"), "only a cluster that it made",
                   "kind delete cluster");
    assert_refused(
        STRV("kind", "install-cnpg", "--kind-cluster", "pglab", "--kubeconfig", "absent"), "absent",
        "leave out --kubeconfig");
    g_autofree char *calls = g_build_filename(tools, "kind.calls", NULL);
    g_assert_false(g_file_test(calls, G_FILE_TEST_EXISTS));

    g_auto(ProcessResult) named = testing_pglab(STRV("kind", "status", "--kind-cluster", "pglab"));
    g_assert_cmpint(named.status, ==, STATUS_OK);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kind/command/missing-tools", test_missing_tools);
    g_test_add_func("/kind/command/foreign-cluster", test_foreign_cluster);
    return g_test_run();
}
