/* A local lab leaves nothing behind, so this is for the kind cluster and the cache. */
#include "common/file.h"
#include "common/progress.h"
#include "kind/restore.h"
#include "lab/command.h"
#include "lab/options.h"
#include "stacks/stack.h"

/* By name, because PGLAB_CACHE may point at a folder that holds other things too. */
static const struct {
    const char *folder, *names;
} cached[] = {
    {"", "initdb|built-[0-9]+|corpus|conda-postgresql-[0-9.]+"},
    {"source", "[0-9]+(\\.[0-9]+|(beta|rc)[0-9]+|devel)|sha256-[0-9a-f]{64}"},
    {"stock", ".+-[0-9a-f]{16}"},
    {"clients", ".+-[0-9a-f]{12}"},
};

static gboolean remove_cached(const char *place, const char *wanted, GError **error) {
    g_autofree char *folder = file_cache_path(place, error);
    if (!folder)
        return FALSE;
    g_autofree char *pattern = g_strdup_printf("\\A(%s)(\\.partial)?\\z", wanted);
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        if (!g_regex_match_simple(pattern, *name, G_REGEX_RAW, 0))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        file_remove_tree(path);
        progress_say("Removed %s", path);
    }
    return TRUE;
}

static gboolean empty_cache(GError **error) {
    for (const Stack *const *stack = stack_table(); *stack; stack++)
        if ((*stack)->cached && !remove_cached("", (*stack)->cached, error))
            return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(cached); i++)
        if (!remove_cached(cached[i].folder, cached[i].names, error))
            return FALSE;
    return TRUE;
}

static ExitStatus run(const Command *self, int argc, char **argv, GError **error) {
    gboolean cache = FALSE;
    const GOptionEntry own[] = {
        {"cache", 0, 0, G_OPTION_ARG_NONE, &cache,
         "Also remove all that was downloaded, built or kept for later runs", NULL},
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
