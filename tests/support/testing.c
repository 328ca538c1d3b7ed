#include "tests/support/testing.h"

static void remove_dir(gpointer path) {
    file_remove_tree(path);
    g_free(path);
}

const char *testing_dir(void) {
    char *path = g_dir_make_tmp("pglab-test-XXXXXX", NULL);
    g_assert_nonnull(path);
    g_test_queue_destroy(remove_dir, path);
    return path;
}

const char *testing_file(const char *dir, const char *name, const char *contents) {
    char *path = g_build_filename(dir, name, NULL);
    g_test_queue_free(path);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_true(file_make_dir(parent, NULL) && file_write(path, contents, -1, NULL));
    return path;
}

const char *testing_binary(void) {
    const char *path = g_getenv("PGLAB_BINARY");
    return path ? path : "build/pglab";
}

static gboolean skips_time;

void testing_skip_time(void) {
    skips_time = TRUE;
}

const char *testing_time(void) {
#ifdef __x86_64__
    if (!g_str_has_prefix(g_test_get_path(), "/real-time/") &&
        g_strcmp0(g_getenv("PGLAB_TEST_TIME"), "real") != 0)
        return "--time=skip";
#endif
    return "--time=real";
}

ProcessResult testing_pglab(const char *const *args) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, testing_binary());
    g_strv_builder_addv(builder, (const char **)args);
    gboolean timed = skips_time && g_strv_contains(STRV("run", "matrix"), args[0]);
    if (timed)
        g_strv_builder_add(builder, testing_time());
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ProcessResult result = {0};
    g_autoptr(GError) error = NULL;
    process_run(&(ProcessSpec){.argv = (const char *const *)argv}, SECONDS(3000), &result, &error);
    g_assert_no_error(error);
    if (timed && (strstr(result.out, "\"why_real\"") || strstr(result.out, "though asked to skip")))
        g_error("it did not skip:\n%s\n%.6000s", result.err, result.out);
    return result;
}

json_t *testing_pglab_json(const char *const *args, int status) {
    g_auto(ProcessResult) result = testing_pglab(args);
    json_t *document = json_loads(result.out, 0, NULL);
    if (result.status != status || !document)
        g_error("pglab %s exited with %d; expected %d and JSON%s\n%s\n%.6000s", args[0],
                result.status, status,
                strstr(result.out, "\"code\": \"stall\"") ? "; its lab starved" : "", result.err,
                result.out);
    return document;
}

const char *testing_reference(const char *path) {
    const char *root = g_getenv("PGLAB_REFERENCE");
    char *full = g_build_filename(root ? root : "../shared", path, NULL);
    g_test_queue_free(full);
    if (g_file_test(full, G_FILE_TEST_EXISTS))
        return full;
    g_autofree char *why = g_strdup_printf("the reference data %s is absent", path);
    g_test_skip(why);
    return NULL;
}

char *testing_free_port(void) {
    g_autoptr(GSocketListener) listener = g_socket_listener_new();
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;
    g_socket_listener_add_address(listener, any, G_SOCKET_TYPE_STREAM, 0, NULL, &bound, NULL);
    g_socket_listener_close(listener);
    return g_strdup_printf("%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
}
