/* `pglab clean --cache` removes what pglab put into the cache, and nothing else. */
#include "tests/support/testing.h"

static void test_cache(void) {
    const char *const *ours =
        STRV("patroni-4.1.6", "patroni-4.1.6-zookeeper", "patroni-4.0.7.partial", "patroni-answers",
             "conda-consul", "conda-postgresql-17", "initdb", "built-19", "source/15.18",
             "source/19beta1", "stock/15.18-1-0123456789abcdef", "clients/psycopg-0123456789ab");
    const char *const *others = STRV("notes", "patroni-configs", "conda-envs", "source/app",
                                     "clients/acme", "kind-pglab.kubeconfig");
    const char *cache = testing_dir();
    const char *const *const lists[] = {ours, others};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *name = lists[i]; *name; name++) {
            g_autofree char *file = g_build_filename(*name, "file", NULL);
            testing_file(cache, file, "");
        }
    g_setenv("PGLAB_CACHE", cache, TRUE);
    /* With no kind to be found, no cluster is cleaned. */
    g_setenv("PATH", cache, TRUE);
    g_auto(ProcessResult) result = testing_pglab(STRV("clean", "--cache"));
    g_assert_cmpint(result.status, ==, STATUS_OK);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *name = lists[i]; *name; name++) {
            g_autofree char *path = g_build_filename(cache, *name, NULL);
            g_test_message("%s", *name);
            g_assert_cmpint(g_file_test(path, G_FILE_TEST_EXISTS), ==, lists[i] == others);
        }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clean/cache", test_cache);
    return g_test_run();
}
