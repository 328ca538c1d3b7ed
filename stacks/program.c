#include "stacks/program.h"

#include "common/error.h"
#include "common/process.h"
#include "common/text.h"

void program_expose(Deployment *deployment, const char *path) {
    g_autofree char *target = realpath(path, NULL);
    for (const char *const *file = STRV(path, target); *file; file++) {
        g_autofree char *folder = g_path_get_dirname(*file);
        /* What is in PREFIX/bin usually needs PREFIX/lib and PREFIX/share. */
        g_autofree char *prefix =
            g_str_has_suffix(folder, "/bin") ? g_path_get_dirname(folder) : g_strdup(folder);
        site_expose(deployment->site, prefix);
    }
}

char *program_require(Deployment *deployment, const char *folder, const char *name,
                      const char *package, GError **error) {
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : process_find(name);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        error_set(error, ERROR_INPUT, "the program %s was not found %s%s", name,
                  folder ? "in " : "on PATH", folder ? folder : "");
        error_hint(error, "install it: apt install %s", package);
        return NULL;
    }
    program_expose(deployment, path);
    return g_steal_pointer(&path);
}

void program_record_version(Deployment *deployment, const char *name, const char *said) {
    g_autoptr(GRegex) number = g_regex_new("[0-9]+(\\.[0-9]+)+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *version =
        g_regex_match(number, said, 0, &match) ? g_match_info_fetch(match, 0) : g_strdup("unknown");
    json_object_set_new(deployment->versions, name, json_text(version));
}

gboolean program_ask_version(Deployment *deployment, const char *name, const char *const *argv,
                             GError **error) {
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = argv, .merge_err = TRUE}, SECONDS(20), error);
    if (said)
        program_record_version(deployment, name, said);
    return said != NULL;
}

gboolean program_run(Node *node, const char *const *argv, Micros timeout, GError **error) {
    g_autofree char *out = node_exec(node, &(NodeCommand){.argv = argv}, timeout, error);
    return out != NULL;
}

char **program_argv(const char *const *head, const char *const *tail) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)head);
    g_strv_builder_addv(builder, (const char **)tail);
    return g_strv_builder_end(builder);
}
