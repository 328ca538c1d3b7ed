#include "lab/run/spec.h"

#include "common/array.h"
#include "common/error.h"
#include "common/text.h"
#include "history/fields.h"
#include "lab/options.h"
#include "lab/run/options.h"
#include "stacks/stack.h"

typedef enum { TAKES_TEXT, TAKES_PAIRS, TAKES_SEED } Takes;

typedef struct {
    Option option;
    size_t offset;
    Takes takes;
    gboolean axis;              /* a matrix has a list of them */
    const char *const *choices; /* all that it takes, or NULL */
} SpecOption;

#define TEXT_IN(member) .offset = offsetof(RunSpec, member), .takes = TAKES_TEXT
#define PAIRS_IN(member) .offset = offsetof(RunSpec, member), .takes = TAKES_PAIRS

static const SpecOption spec_options[] = {
    {{"stack", "NAME|FILE", "The system under test (default: patroni)"},
     TEXT_IN(stack),
     .axis = TRUE},
    {{"site", "local|kind", "Where its nodes live"}, TEXT_IN(site)},
    {{"cluster", "NAME|FILE",
      "A shipped configuration, or your own; for a file a node, repeat it or give a folder"},
     TEXT_IN(cluster),
     .axis = TRUE},
    {{"route", "NAME", "How clients find the primary (default: service)"}, TEXT_IN(route)},
    {{"set", "KEY=VALUE", "Change one of the cluster's settings"}, PAIRS_IN(sets)},
    {{"workload", "NAME|FILE.sql|COMMAND", "A workload to run beside the ledger"},
     TEXT_IN(workload)},
    {{"workload-set", "KEY=VALUE", "Change one of the workload's options"},
     PAIRS_IN(workload_sets)},
    {{"hold", "DURATION", "Wait this long in place of the stack's horizon"}, TEXT_IN(hold)},
    {{"time", "real|skip",
      "Wait for the stack's timers, or skip the time in which the lab is idle"},
     TEXT_IN(time),
     .choices = STRV("real", "skip")},
    {{"seed", "N", "Decides the fault's phase (default: random)"},
     .takes = TAKES_SEED,
     .axis = TRUE},
    {.option.name = NULL},
};

#define TEXT_OF(spec, row) G_STRUCT_MEMBER(const char *, spec, (row)->offset)
#define PAIRS_OF(spec, row) G_STRUCT_MEMBER(const char *const *, spec, (row)->offset)

static gboolean is_cluster(const SpecOption *row) {
    return row->takes == TAKES_TEXT && row->offset == offsetof(RunSpec, cluster);
}

static gboolean set_pair(RunSpec *spec, const SpecOption *row, const char *pair, GError **error) {
    size_t key = strcspn(pair, "=");
    if (key == 0 || !pair[key] || !g_utf8_validate(pair, -1, NULL))
        return error_set(error, ERROR_INPUT, "--%s takes KEY=VALUE, not '%.60s'", row->option.name,
                         pair);
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    gboolean replaced = FALSE;
    for (const char *const *old = PAIRS_OF(spec, row); old && *old; old++) {
        gboolean same = strncmp(*old, pair, key + 1) == 0;
        g_strv_builder_add(pairs, same ? pair : *old);
        replaced |= same;
    }
    if (!replaced)
        g_strv_builder_add(pairs, pair);
    PAIRS_OF(spec, row) = arena_strv(spec->arena, g_strv_builder_end(pairs));
    return TRUE;
}

static gboolean set_seed(RunSpec *spec, const char *text, GError **error) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &number, NULL))
        return error_set(error, ERROR_INPUT,
                         "--seed takes a whole number from 0 to %u, not '%.40s'", G_MAXUINT32,
                         text);
    spec->seed = (guint32)number;
    spec->seeded = TRUE;
    return TRUE;
}

gboolean run_spec_set(RunSpec *spec, const char *name, const char *value, GError **error) {
    const SpecOption *row = spec_options;
    while (row->option.name && !g_str_equal(row->option.name, name))
        row++;
    if (!row->option.name) {
        spec->options = arena_json(spec->arena, json_copy(spec->options) ?: json_object());
        json_object_set_new(spec->options, name, json_text(value));
        return TRUE;
    }
    if (row->takes == TAKES_PAIRS)
        return set_pair(spec, row, value, error);
    if (row->takes == TAKES_SEED)
        return set_seed(spec, value, error);
    if (row->choices && !g_strv_contains(row->choices, value)) {
        g_autofree char *choices = g_strjoinv(" or ", (char **)row->choices);
        return error_set(error, ERROR_INPUT, "--%s takes %s, not '%.40s'", name, choices, value);
    }
    TEXT_OF(spec, row) = arena_text(spec->arena, value);
    if (is_cluster(row))
        spec->more_clusters = NULL;
    return TRUE;
}

char **run_spec_clusters(const RunSpec *spec) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_add_many(all, spec->cluster, NULL);
    if (spec->more_clusters)
        g_strv_builder_addv(all, (const char **)spec->more_clusters);
    return g_strv_builder_end(all);
}

gboolean run_spec_skips(const RunSpec *spec) {
    return g_strcmp0(spec->time, "skip") == 0;
}

static const char *without_secret(const char *pair, Arena *arena) {
    return text_is_secret(pair) ? arena_printf(arena, "%.*s=***", (int)strcspn(pair, "="), pair)
                                : pair;
}

/* Of NamePair: the name of each option that is set, and its value. */
static GArray *list_options(const RunSpec *spec, Secrets secrets, Arena *arena) {
    GArray *list = arena_array(arena, sizeof(NamePair));
    for (const SpecOption *row = spec_options; row->option.name; row++) {
        const char *name = row->option.name;
        if (row->takes == TAKES_TEXT && TEXT_OF(spec, row))
            ARRAY_ADD(NamePair, list, name, TEXT_OF(spec, row));
        for (const char *const *more = spec->more_clusters; is_cluster(row) && more && *more;
             more++)
            ARRAY_ADD(NamePair, list, name, *more);
        if (row->takes == TAKES_SEED && spec->seeded)
            ARRAY_ADD(NamePair, list, name, arena_printf(arena, "%u", spec->seed));
        const char *const *pair = row->takes == TAKES_PAIRS ? PAIRS_OF(spec, row) : NULL;
        for (; pair && *pair; pair++)
            ARRAY_ADD(NamePair, list, name,
                      secrets == SECRETS_SHOWN ? *pair : without_secret(*pair, arena));
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (spec->options, name, value)
        if (json_is_string(value))
            ARRAY_ADD(NamePair, list, name, json_string_value(value));
    return list;
}

/* As run_spec_set, but that a cluster file goes after those that there are. */
static gboolean add_option(RunSpec *spec, const char *name, const char *value, GError **error) {
    if (!g_str_equal(name, "cluster") || !spec->cluster)
        return run_spec_set(spec, name, value, error);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    if (spec->more_clusters)
        g_strv_builder_addv(files, (const char **)spec->more_clusters);
    g_strv_builder_add(files, value);
    spec->more_clusters = arena_strv(spec->arena, g_strv_builder_end(files));
    return TRUE;
}

void run_spec_merge(RunSpec *spec, const RunSpec *over) {
    if (over->cluster)
        spec->cluster = NULL;
    g_autoptr(Arena) arena = arena_new();
    const GArray *options = list_options(over, SECRETS_SHOWN, arena);
    ARRAY_EACH(const NamePair, option, options) {
        add_option(spec, option->from, option->to, NULL);
    }
    if (over->scenario)
        spec->scenario = arena_text(spec->arena, over->scenario);
}

char **run_spec_names(SpecOptionKind kind) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const SpecOption *row = spec_options; row->option.name; row++)
        if (!row->axis && kind == (row->takes == TAKES_PAIRS ? SPEC_PAIRS : SPEC_VALUES))
            g_strv_builder_add(names, row->option.name);
    g_autoptr(json_t) unused = json_object();
    g_autofree GOptionEntry *entries = run_option_entries(NULL, unused);
    for (const GOptionEntry *entry = entries; kind != SPEC_PAIRS && entry->long_name; entry++)
        g_strv_builder_add(names, entry->long_name);
    return g_strv_builder_end(names);
}

static gboolean on_option(const char *flag, const char *value, gpointer spec, GError **error) {
    return add_option(spec, flag + strlen("--"), value, error);
}

GOptionEntry *run_spec_entries(const GOptionEntry *own, RunSpec *spec) {
    GArray *entries = option_entries_new(own);
    for (const SpecOption *row = spec_options; row->option.name; row++)
        option_add(entries, &row->option, on_option);
    g_autofree const Option **tables = run_option_tables();
    return option_entries_finish(entries, tables, on_option, spec);
}

char **run_spec_arguments(const RunSpec *spec, Secrets secrets) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    const GArray *options = list_options(spec, secrets, arena);
    ARRAY_EACH(const NamePair, option, options) {
        g_strv_builder_add(arguments, arena_printf(arena, "--%s=%s", option->from, option->to));
    }
    return g_strv_builder_end(arguments);
}

char **run_spec_to_command(const RunSpec *spec) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "pglab", "run", spec->scenario, NULL);
    const GArray *options = list_options(spec, SECRETS_HIDDEN, arena);
    ARRAY_EACH(const NamePair, option, options) {
        g_strv_builder_add_many(command, arena_printf(arena, "--%s", option->from), option->to,
                                NULL);
    }
    return g_strv_builder_end(command);
}

RunSpec run_spec_from_command(const char *const *command, Arena *arena) {
    RunSpec spec = {.arena = arena};
    if (!command || !command[0] || !command[1])
        return spec;
    for (const char *const *word = command + 2; *word; word++) {
        if (!g_str_has_prefix(*word, "--")) {
            spec.scenario = arena_text(arena, *word);
        } else if (word[1]) {
            on_option(word[0], word[1], &spec, NULL);
            word++;
        }
    }
    return spec;
}
