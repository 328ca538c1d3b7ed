#include "nemesis/processes.h"

/* The first that fits counts. A child's title is "postgres: [CLUSTER_NAME: ]WHAT IT IS". */
#define TITLE "^postgres: ([^:]*: )?"

static const struct {
    const char *name;
    guint kinds;
    const char *pattern;
} known[] = {
    {"agent", PROCESS_AGENT, NULL},
    {"store", PROCESS_STORE, NULL},
    {"postgres", PROCESS_POSTGRES, NULL},
    {"postmaster", PROCESS_POSTMASTER, "^(\\S*/|/((?! [-/]).)*/)?(postgres|postmaster)( -|$)"},
    {"walsender", PROCESS_WALSENDER, TITLE "walsender "},
    {"backend", PROCESS_BACKEND, TITLE "\\S+ \\S+ (\\S+\\(\\d+\\)|\\[local\\])"},
    {"walreceiver", PROCESS_WALRECEIVER, TITLE "walreceiver"},
    {"startup", PROCESS_STARTUP, TITLE "startup"},
    {"checkpointer", PROCESS_CHECKPOINTER, TITLE "checkpointer"},
    {"walwriter", PROCESS_WALWRITER, TITLE "walwriter"},
    {"bgwriter", PROCESS_BGWRITER, TITLE "background writer"},
    {"archiver", PROCESS_ARCHIVER, TITLE "archiver"},
    {"autovacuum", PROCESS_AUTOVACUUM, TITLE "autovacuum"},
    {"worker", PROCESS_WORKER, TITLE},
    {"router", PROCESS_ROUTER, "^(\\S*/)?(haproxy|pgbouncer)( |$)"},
    {"repository", PROCESS_REPOSITORY, "^(\\S*/)?pgbackrest .*\\bserver$"},
};

gboolean process_kinds_read(const Yaml *words, guint *kinds, GError **error) {
    if (!words)
        return TRUE;
    const char *names[G_N_ELEMENTS(known) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        names[i] = known[i].name;
    gboolean list = words->kind == YAML_LIST;
    *kinds = 0;
    for (guint i = 0; i < (list ? words->count : 1); i++) {
        int index = 0;
        if (!yaml_choice(list ? words->items[i] : words, "process", names, &index, error))
            return FALSE;
        *kinds |= known[index].kinds;
    }
    return *kinds || yaml_error(words, error, "name a process, or leave 'process' out for all");
}

char *process_kinds_text(guint kinds) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if ((kinds & known[i].kinds) != known[i].kinds)
            continue;
        kinds &= ~known[i].kinds;
        g_string_append_printf(text, "%s%s",
                               !text->len ? ""
                               : kinds    ? ", "
                                          : " and ",
                               known[i].name);
    }
    return g_string_free(text, FALSE);
}

guint process_classify(const char *command, const GRegex *agent, const GRegex *store) {
    static GRegex *compiled[G_N_ELEMENTS(known)];
    guint kinds = 0;
    for (size_t i = 0; !kinds && i < G_N_ELEMENTS(known); i++) {
        if (known[i].pattern && !compiled[i])
            compiled[i] = g_regex_new(known[i].pattern, G_REGEX_RAW, 0, NULL);
        if (compiled[i] && g_regex_match(compiled[i], command, 0, NULL))
            kinds = known[i].kinds;
    }
    /* A store may be a PostgreSQL; an agent never is, whatever its data folder is called. */
    if (!kinds && agent && g_regex_match(agent, command, 0, NULL))
        kinds = PROCESS_AGENT;
    if (store && g_regex_match(store, command, 0, NULL))
        kinds |= PROCESS_STORE;
    return kinds ? kinds : PROCESS_OTHER;
}
