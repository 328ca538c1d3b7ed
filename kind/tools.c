#include "kind/tools.h"

#include "common/error.h"
#include "common/text.h"

char *tool_output(const ProcessSpec *spec, Micros timeout, GError **error) {
    g_autofree char *found = g_find_program_in_path(spec->argv[0]);
    if (found)
        return process_output(spec, timeout, error);
    error_set(error, ERROR_INPUT, "%s is not installed, and the kind site needs it", spec->argv[0]);
    error_hint(error, "install it and put it on PATH, or run Patroni with --site local");
    return NULL;
}

gboolean tool_run(const char *const *argv, GError **error) {
    g_autofree char *out = tool_output(&(ProcessSpec){.argv = argv}, SECONDS(120), error);
    return out != NULL;
}

char **tool_containers(const char *key, const char *value, GError **error) {
    g_autofree char *filter = g_strdup_printf("label=%s=%s", key, value);
    ProcessSpec spec = {.argv = STRV("docker", "ps", "--all", "--quiet", "--filter", filter)};
    g_autoptr(GError) cause = NULL;
    g_autofree char *ids = tool_output(&spec, SECONDS(30), &cause);
    if (ids)
        return g_strsplit(g_strstrip(ids), "\n", -1);
    if (cause->code == ERROR_FAILED) {
        cause->code = ERROR_INPUT;
        error_hint(&cause, "start Docker's engine, and be root or in the docker group; "
                           "Patroni also runs without it, with --site local");
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

char *tool_output_on(const char *const *argv, char **more, Micros timeout, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)argv);
    g_strv_builder_addv(builder, (const char **)more);
    g_auto(GStrv) whole = g_strv_builder_end(builder);
    return tool_output(&(ProcessSpec){.argv = (const char *const *)whole}, timeout, error);
}
