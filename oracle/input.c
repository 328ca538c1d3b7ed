#include "oracle/input.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "oracle/sqllogictest.h"

char *input_text(const char *path, GError **error) {
    return file_read_text(g_str_equal(path, "-") ? "/dev/stdin" : path, SCRIPT_MAX_BYTES, error);
}

Script *input_script(const char *path, GError **error) {
    g_autofree char *text = input_text(path, error);
    return text ? script_parse(path, text, error) : NULL;
}

char *input_shipped(const char *path) {
    g_autofree char *full = g_strconcat(ORACLE_DATA, path, NULL);
    g_autoptr(GBytes) bytes = shipped_read(full);
    return g_strdup(g_bytes_get_data(bytes, NULL));
}

Script *input_shipped_script(const char *path) {
    g_autofree char *text = input_shipped(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(path, ".sql") ? script_parse(name, text, NULL)
                                          : sqllogictest_parse(name, text);
}

static void add_files(const char *folder, const char *const *suffixes, GPtrArray *into) {
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_files(path, suffixes, into);
        for (const char *const *suffix = suffixes; *suffix; suffix++)
            if ((**suffix ? g_str_has_suffix(path, *suffix) : !strchr(*name, '.')) &&
                g_file_test(path, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(into, g_strdup(path));
    }
}

char **input_expand(const char *const *paths, const char *const *suffixes, GError **error) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        guint before = files->len;
        if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
            add_files(*paths, suffixes, files);
        else
            g_ptr_array_add(files, g_strdup(*paths));
        if (files->len == before) {
            error_set(error, ERROR_INPUT, "%s has no *%s file", *paths, suffixes[0]);
            return NULL;
        }
    }
    return g_strdupv(text_strv(files));
}
