/* The cache of initdb's results. */
#include <unistd.h>

#include "stacks/postgres/initdb.h"
#include "stacks/program.h"
#include "tests/support/rig.h"

#define DATA "/run/pglab/other"

static char *identifier_of_new_folder(const Postgres *postgres, Node *node) {
    g_autoptr(GError) error = NULL;
    g_assert_true(program_run(node, STRV("rm", "-rf", DATA), SECONDS(60), NULL));
    initdb_run(postgres, node, DATA, &error);
    g_assert_no_error(error);
    /* The server checks the folder's owner and mode. */
    g_autofree char *server = g_build_filename(postgres->bindir, "postgres", NULL);
    NodeCommand ask = {.argv = STRV(server, "--single", "-D", DATA, "postgres"),
                       .input = "SELECT system_identifier FROM pg_control_system()\n"};
    char *said = node_exec(node, &ask, SECONDS(60), &error);
    g_assert_no_error(error);
    assert_contains(said, "system_identifier = ");
    return said;
}

static void test_kept(void) {
    const char *cache = testing_dir();
    g_setenv("PGLAB_CACHE", cache, TRUE);
    Rig *rig = rig_start_postgres("instances: 1", STRV(NULL));
    g_autoptr(Postgres) postgres = postgres_find(NULL, 0, NULL);
    Node *node = site_node(rig->site, "n1");
    g_autofree char *first = identifier_of_new_folder(postgres, node);
    g_autofree char *second = identifier_of_new_folder(postgres, node);
    g_assert_cmpstr(first, ==, second);

    /* A damaged archive is replaced, and one of an earlier state removed. */
    g_autofree char *folder = g_build_filename(cache, "initdb", NULL);
    g_auto(GStrv) archives = file_list(folder);
    for (char **name = archives; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *earlier = g_strdup_printf("%.17searlier.tar", *name);
        g_assert_no_errno(truncate(path, 100001));
        testing_file(folder, earlier, "");
    }
    g_autofree char *third = identifier_of_new_folder(postgres, node);
    g_autofree char *fourth = identifier_of_new_folder(postgres, node);
    g_assert_cmpstr(third, !=, first);
    g_assert_cmpstr(third, ==, fourth);
    g_auto(GStrv) left = file_list(folder);
    g_assert_cmpuint(g_strv_length(left), ==, 2 * g_strv_length(archives) - 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/initdb/kept", test_kept);
    return g_test_run();
}
