#include "stacks/patroni/differences.h"

#include "common/array.h"

/* The first row that fits counts. An archive decides whether a former primary can rejoin. */
static const struct {
    const char *pattern, *yours;
    gboolean may_change_verdict;
} left_out[] = {
    {"\\.(archive_\\w+|restore_command|recovery_conf)$", "set, for a WAL archive", TRUE},
    {"\\.(custom_conf|include\\w*)$", "a file of more settings", TRUE},
    {"\\.(callbacks|pre_promote|before_stop|recovery_end_command)$", "your own commands", TRUE},
    {"\\.(create_replica_methods?|pg_rewind)$", "your own way to rebuild a standby", TRUE},
    {"_preload_libraries$", "libraries to load", TRUE},
    {"^citus$|\\.(recovery_\\w+|replicatefrom|synchronous_standby_names)$", "set", TRUE},
    {"", "set", FALSE},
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
    Difference difference = {key, left_out[row].yours, "left out",
                             left_out[row].may_change_verdict};
    if (g_str_has_suffix(key, ".archive_mode") && !patroni_config_of(deployment)->archive.mode)
        difference = (Difference){key, "on, with nothing archived", "off", FALSE};
    return patroni_note_once(deployment, difference);
}

int patroni_listed_members(const PatroniConfig *config) {
    return (int)json_array_size(json_at(config->store.settings, "hosts"));
}

static char *describe_etcd(int members, gboolean old_api) {
    const char *api = old_api ? ", through its v2 API" : "";
    if (!members)
        return g_strconcat("etcd with members that the file does not list", api, NULL);
    return g_strdup_printf("etcd with %d member%s%s", members, members == 1 ? "" : "s", api);
}

static void note_store(Deployment *deployment, const char *kubernetes, const char *lab) {
    const PatroniConfig *config = patroni_config_of(deployment);
    const char *store = config->store.yours;
    if (!store)
        return;
    g_autofree char *yours =
        g_str_has_prefix(store, "etcd")
            ? describe_etcd(patroni_listed_members(config), g_str_equal(store, "etcd"))
            : g_strdup(g_str_equal(store, "kubernetes") ? kubernetes : store);
    if (!g_str_equal(yours, lab))
        deployment_differs(deployment, (Difference){store, yours, lab, TRUE});
}

void patroni_note_etcd(Deployment *deployment, int members) {
    g_autofree char *lab = describe_etcd(members, FALSE);
    note_store(deployment, "Kubernetes", lab);
}

void patroni_note_kubernetes(Deployment *deployment, gboolean endpoints) {
    static const char *const kinds[] = {"Kubernetes, with ConfigMaps",
                                        "Kubernetes, with Endpoints"};
    gboolean yours =
        json_is_true(json_at(patroni_config_of(deployment)->store.settings, "use_endpoints"));
    note_store(deployment, kinds[yours != FALSE], kinds[endpoints != FALSE]);
}
