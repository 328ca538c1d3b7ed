#include "common/conda.h"

#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"

gboolean conda_is_available(void) {
    g_autofree char *program = g_find_program_in_path("micromamba");
    return program != NULL;
}

/* Its programs hold the folder's name, so it cannot be made elsewhere and renamed. */
static gboolean create(const char *spec, const char *folder, const char *mark, GError **error) {
    progress_say("Installing %s from conda-forge into %s", spec, folder);
    file_remove_tree(folder);
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV("micromamba", "create", "--yes", "--quiet", "--prefix", folder,
                                    "--override-channels", "--channel", "conda-forge", spec),
                       .in_child = process_let_others_read},
        SECONDS(900), error);
    return said && file_write(mark, "", 0, error);
}

char *conda_package(const char *name, const char *version, gboolean install, GError **error) {
    g_autofree char *entry = g_strjoin("-", "conda", name, version, NULL);
    g_autofree char *spec = g_strjoin("=", name, version, NULL);
    g_autofree char *folder = file_cache_path(entry, error);
    int lock = folder ? file_cache_lock(entry, error) : -1;
    if (lock < 0)
        return NULL;
    g_autofree char *mark = g_build_filename(folder, "installed", NULL);
    gboolean ok =
        g_file_test(mark, G_FILE_TEST_EXISTS) || (install && create(spec, folder, mark, error));
    close(lock);
    return ok ? g_steal_pointer(&folder) : NULL;
}
