/* The manual's walk-through, on real Patroni. */
#include "tests/support/testing.h"

/* Runs the n-th "$ pglab" line of the walk-through; each line below it must be in what it prints.
 */
static void test_walk_through(gconstpointer number) {
    g_autofree char *page = file_read_text("docs/your-cluster.md", 1 << 20, NULL);
    g_auto(GStrv) blocks = g_strsplit(page, "```console\n$ pglab ", -1);
    g_assert_cmpuint(g_strv_length(blocks), ==, 3);
    char *block = blocks[GPOINTER_TO_INT(number)];
    *strstr(block, "\n```") = '\0';
    g_auto(GStrv) lines = g_strsplit(block, "\n", -1);
    g_autofree char *binary = g_canonicalize_filename(testing_binary(), NULL);
    g_auto(GStrv) argv = NULL;
    g_autofree char *command = g_strconcat("pglab ", lines[0], " ", testing_time(), NULL);
    g_assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
    g_free(argv[0]);
    argv[0] = g_steal_pointer(&binary);

    const char *dir = testing_dir();
    g_autofree char *example = file_read_text("docs/examples/patroni.yml", 1 << 20, NULL);
    testing_file(dir, "patroni.yml", example);
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(
        &(ProcessSpec){.argv = (const char *const *)argv, .directory = dir, .merge_err = TRUE},
        SECONDS(3000), &result, NULL));
    for (char **line = lines + 1; *line; line++)
        assert_contains(result.out, *line);

    g_auto(ProcessResult) leak = {0};
    g_assert_true(process_run(
        &(ProcessSpec){.argv = STRV("grep", "-r", "example-password", "results"), .directory = dir},
        SECONDS(60), &leak, NULL));
    g_assert_cmpint(leak.status, ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    testing_skip_time();
    /* The baseline shows the same loss, and the cure runs the same file. */
    if (g_test_slow())
        g_test_add_data_func("/patroni/walk-through/loss", GINT_TO_POINTER(1), test_walk_through);
    g_test_add_data_func("/patroni/walk-through/cure", GINT_TO_POINTER(2), test_walk_through);
    return g_test_run();
}
