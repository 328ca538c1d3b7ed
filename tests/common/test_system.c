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

static gboolean has_text(gpointer path, GError **why_not G_GNUC_UNUSED) {
    g_autofree char *text = file_read_text(path, 100, NULL);
    return text && *text;
}

static gboolean is_gone(gpointer pid, GError **why_not G_GNUC_UNUSED) {
    g_autofree char *path = g_strdup_printf("/proc/%s/exe", (char *)pid);
    return !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void test_no_orphans(void) {
    if (g_test_subprocess()) {
        const char *script = "sleep 600 & printf $! >\"$ORPHAN\"; wait";
        process_start(&(ProcessSpec){.argv = STRV("sh", "-c", script)}, SECONDS(60), NULL, NULL,
                      NULL);
        loop_until("its child", has_text, (char *)g_getenv("ORPHAN"), MILLIS(10), SECONDS(60),
                   NULL);
        raise(SIGKILL);
    }
    const char *path = testing_file(testing_dir(), "pid", "");
    g_setenv("ORPHAN", path, TRUE);
    g_test_trap_subprocess(NULL, 0, 0);
    g_autofree char *pid = file_read_text(path, 100, NULL);
    g_assert_cmpstr(pid, !=, "");
    g_assert_true(loop_until("its end", is_gone, pid, MILLIS(10), SECONDS(60), NULL));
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
    g_test_add_func("/process/no-orphans", test_no_orphans);
    g_test_add_func("/text/terminal", test_terminal_text);
    g_test_add_func("/file/lock-with-places", test_lock_with_places);
    g_test_add_func("/file/trusted-folders", test_trusted_folders);
    return g_test_run();
}
