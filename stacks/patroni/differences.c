#include "stacks/patroni/differences.h"

#include "common/array.h"

/* The first row that fits counts. An archive decides whether a former primary can rejoin. */
static const struct {
    const char *pattern, *yours;
    gboolean may_change_verdict;
} left_out[] = {
    {"\\.(archive_\\w+|restore_command|recovery_conf)$", "is set, for a WAL archive", TRUE},
    {"\\.(custom_conf|include\\w*)$", "is a file of more settings", TRUE},
    {"\\.(callbacks|pre_promote|before_stop|recovery_end_command)$", "runs commands of your own",
     TRUE},
    {"\\.(create_replica_methods?|pg_rewind)$", "is your own way to rebuild a standby", TRUE},
    {"_preload_libraries$", "loads libraries", TRUE},
    {"^citus$|\\.(recovery_\\w+|replicatefrom|synchronous_standby_names)$", "is set", TRUE},
    {"", "is set", FALSE},
};

gboolean patroni_note_once(Deployment *deployment, Difference difference) {
    ARRAY_EACH(const Difference, known, deployment->differences) {
        if (g_str_equal(known->key, difference.key))
            return FALSE;
    }
    deployment_differs(deployment, difference);
    return TRUE;
}

gboolean patroni_note_left_out(Deployment *deployment, const char *key) {
    size_t row = 0;
    while (!g_regex_match_simple(left_out[row].pattern, key, G_REGEX_CASELESS, 0))
        row++;
    Difference difference = {key, left_out[row].yours, "is left out",
                             left_out[row].may_change_verdict};
    if (g_str_has_suffix(key, ".archive_mode") && !patroni_config_of(deployment)->archive.mode)
        difference = (Difference){key, "is on, with nothing archived", "is off", FALSE};
    return patroni_note_once(deployment, difference);
}

int patroni_listed_members(const PatroniConfig *config) {
    return (int)json_array_size(json_at(config->store.settings, "hosts"));
}

static const char *describe(Arena *arena, const char *title, int members) {
    if (!members)
        return arena_printf(arena, "is %s with members that the file does not list", title);
    return arena_printf(arena, "is %s with %d member%s", title, members, members == 1 ? "" : "s");
}

static void note_store(Deployment *deployment, const char *kubernetes, const char *lab) {
    const PatroniConfig *config = patroni_config_of(deployment);
    const char *section = config->store.yours;
    if (!section)
        return;
    Arena *arena = deployment_arena(deployment);
    const Store *store = patroni_store_of_section(section);
    /* Where the file lists none, the lab's own key is the user's word for their number. */
    int members = patroni_listed_members(config) ?: config->store.members;
    const char *yours = store ? describe(arena, store->title, members)

                        : g_str_equal(section, "kubernetes")
                            ? kubernetes
                            : arena_printf(arena, "is %s", section);
    if (!g_str_equal(yours, lab))
        deployment_differs(deployment, (Difference){section, yours, lab, TRUE});
}

void patroni_note_store(Deployment *deployment, const Store *store, int members) {
    const PatroniStore *asked = &patroni_config_of(deployment)->store;
    const Store *yours = patroni_store_of_section(asked->yours);
    Arena *arena = deployment_arena(deployment);
    const char *lab = describe(arena, store->title, members);
    if (yours && yours != store && !asked->chosen)
        lab = arena_printf(arena, "%s; for yours, %s", lab, yours->how_to_install);
    else if (!asked->members && !json_at(asked->settings, "hosts"))
        lab = arena_printf(arena, "%s; for more, --set %s.members=3", lab, store->section);
    note_store(deployment, "is Kubernetes", lab);
}

void patroni_note_kubernetes(Deployment *deployment, gboolean endpoints) {
    static const char *const kinds[] = {"is Kubernetes, with ConfigMaps",
                                        "is Kubernetes, with Endpoints"};
    gboolean yours =
        json_is_true(json_at(patroni_config_of(deployment)->store.settings, "use_endpoints"));
    note_store(deployment, kinds[yours != FALSE], kinds[endpoints != FALSE]);
}
