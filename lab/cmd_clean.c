/* A local lab leaves nothing behind, so this is for the kind cluster and the cache. */
#include "common/file.h"
#include "common/progress.h"
#include "kind/restore.h"
#include "lab/command.h"
#include "lab/options.h"

static gboolean empty_cache(GError **error) {
    g_autofree char *cache = file_cache_path("", error);
    if (!cache)
        return FALSE;
    /* By name, because PGLAB_CACHE may point at a folder that holds other things too. */
    g_auto(GStrv) names = file_list(cache);
    for (char **name = names; *name; name++) {
        if (g_regex_match_simple("\\A(patroni-[0-9.]+(\\.partial)?|corpus|initdb)\\z", *name, 0,
                                 0)) {
            g_autofree char *path = g_build_filename(cache, *name, NULL);
            file_remove_tree(path);
            progress_say("Removed %s", path);
        }
    }
    return TRUE;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    gboolean cache = FALSE;
    const GOptionEntry own[] = {
        {"cache", 0, 0, G_OPTION_ARG_NONE, &cache,
         "Also remove the downloaded Patroni releases, test corpora and initdb's results", NULL},
        {0},
    };
    g_autoptr(json_t) values = json_object();
    g_autofree GOptionEntry *options =
        option_entries(own, (const Option *const[]){kind_options, NULL}, values);
    if (!command_parse_into(self, options, values, 0, 0, &argc, &argv, error) ||
        !kind_clean(values, error) || (cache && !empty_cache(error)))
        return STATUS_BAD_INPUT;
    progress_say("Nothing is left over.");
    return STATUS_OK;
}

const Command command_clean = {
    .name = "clean",
    .arguments = "",
    .summary = "Remove what runs have left on the kind cluster",
    .details = "A local lab ends with its runner and leaves nothing. Results are never removed.",
    .run = run,
};
