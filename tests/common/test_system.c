#include <sys/stat.h>
#include <unistd.h>

#include "common/loop.h"
#include "tests/support/testing.h"

static void test_unread_input(void) {
    g_autofree char *input = g_strnfill(1 << 20, 'x');
    g_autoptr(GError) error = NULL;
    g_assert_null(process_output(
        &(ProcessSpec){.argv = STRV("sh", "-c", "echo no >&2; exit 4"), .input = input},
        SECONDS(60), &error));
    g_assert_cmpstr(error->message, ==, "sh exited with status 4: no");
}

static void test_deadline(void) {
    g_autoptr(GError) error = NULL;
    g_assert_null(process_output(&(ProcessSpec){.argv = STRV("sh", "-c", "sleep 600 & sleep 600")},
                                 MILLIS(50), &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_TIMEOUT);
}

static void test_terminal_text(void) {
    g_autofree char *text = text_printable("a\033[2Jb\xFF\n");
    g_assert_cmpstr(text, ==, "a?[2Jb\xEF\xBF\xBD\n");
}

static void test_trusted_folders(void) {
    if (geteuid() != 0) {
        g_test_skip("only root refuses folders");
        return;
    }
    const char *outer = testing_dir();
    g_autofree char *inner = g_build_filename(outer, "inner", NULL);
    g_autofree char *trusted = file_make_trusted_dir(inner, FALSE, NULL);
    g_assert_nonnull(trusted);
    g_assert_cmpint(chmod(outer, 0777), ==, 0);
    g_assert_null(file_make_trusted_dir(inner, TRUE, NULL));
    g_assert_cmpint(chmod(outer, 01777), ==, 0);
    g_assert_null(file_make_trusted_dir(outer, FALSE, NULL));
    g_assert_cmpint(chown(inner, 4242, 4242), ==, 0);
    g_assert_null(file_make_trusted_dir(inner, TRUE, NULL));
}

static void test_lock_with_places(void) {
    g_setenv("PGLAB_CACHE", testing_dir(), TRUE);
    int first = file_cache_lock_one_of("turn", 2, NULL);
    int second = file_cache_lock_one_of("turn", 2, NULL);
    g_assert_cmpint(MIN(first, second), >=, 0);
    g_autoptr(GError) error = NULL;
    loop_interrupt();
    g_assert_cmpint(file_cache_lock_one_of("turn", 2, &error), ==, -1);
    g_assert_error(error, PGLAB_ERROR, ERROR_INTERRUPTED);
    loop_clear_interrupt();
    close(first);
    g_assert_cmpint(file_cache_lock_one_of("turn", 2, NULL), >=, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process/unread-input", test_unread_input);
    g_test_add_func("/process/deadline", test_deadline);
    g_test_add_func("/text/terminal", test_terminal_text);
    g_test_add_func("/file/lock-with-places", test_lock_with_places);
    g_test_add_func("/file/trusted-folders", test_trusted_folders);
    return g_test_run();
}
