/* Where a described server's programs are on this machine. */
#include "common/error.h"
#include "common/process.h"
#include "stacks/described/server.h"

char *server_find_program(const Deployment *deployment, const char *name) {
    const Description *description = ((DescribedServer *)deployment->state)->description;
    const char *bindir = json_text_at(deployment->site->options, "bindir");
    g_autofree char *beside = g_path_get_dirname(description->root->file);
    const char *folder = strchr(name, '/') ? beside : bindir;
    if (folder) {
        g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
        g_autofree char *path = g_canonicalize_filename(name, absolute);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&path);
    }
    return strchr(name, '/') ? NULL : process_find(name);
}

static gboolean require(const Deployment *deployment, const Yaml *command, GPtrArray *found,
                        GError **error) {
    const Description *description = ((DescribedServer *)deployment->state)->description;
    g_autofree char *path =
        command ? server_find_program(deployment, command->items[0]->text) : NULL;
    if (path && !g_ptr_array_find_with_equal_func(found, path, g_str_equal, NULL))
        g_ptr_array_add(found, g_strdup(path));
    if (path || !command)
        return TRUE;
    yaml_error(command, error, "the program %s was not found", command->items[0]->text);
    if (description->install)
        error_hint(error, "install it: %s", description->install);
    return error_hint(error, "put it on PATH, or give its folder with --bindir");
}

char **server_find_programs(const Deployment *deployment, GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    const DescribedServer *server = deployment->state;
    const Description *description = server->description;
    gboolean several = server->instances > 1;
    gboolean ok = require(deployment, description->start, found, error) &&
                  require(deployment, description->version, found, error) &&
                  (!several || (require(deployment, description->cluster_check, found, error) &&
                                require(deployment, description->start_joined, found, error)));
    const Yaml *lists[] = {description->init, description->join, description->enrol};
    for (size_t i = 0; i < (several ? G_N_ELEMENTS(lists) : 1); i++)
        for (guint j = 0; ok && lists[i] && j < lists[i]->count; j++)
            ok = require(deployment, lists[i]->items[j], found, error);
    g_ptr_array_add(found, NULL);
    return ok ? (char **)g_ptr_array_steal(found, NULL) : NULL;
}
