#include "stacks/patroni/differences.h"

#include "common/text.h"

static const char *const stores[] = {"etcd3",     "etcd",       "consul", "zookeeper",
                                     "exhibitor", "kubernetes", "raft",   NULL};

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
    {"^(slots|citus)$|\\.pg_ctl_timeout$", "set", TRUE},
    {"", "set", FALSE},
};

void patroni_note_left_out(Deployment *deployment, const char *key) {
    size_t row = 0;
    while (!g_regex_match_simple(left_out[row].pattern, key, G_REGEX_CASELESS, 0))
        row++;
    deployment_differs(deployment, (Difference){key, left_out[row].yours, "left out",
                                                left_out[row].may_change_verdict});
}

static void note_tags(Deployment *deployment, const Yaml *tags) {
    const char *const *deciding = STRV("nofailover", "nosync", "nostream", "replicatefrom",
                                       "failover_priority", "sync_priority");
    g_autoptr(GString) set = g_string_new(NULL);
    for (const char *const *name = deciding; *name; name++) {
        g_autoptr(json_t) value =
            yaml_get(tags, *name) ? yaml_to_json(yaml_get(tags, *name)) : NULL;
        if (value && !json_is_false(value) && !json_is_null(value))
            g_string_append_printf(set, "%s%s", set->len ? ", " : "", *name);
    }
    deployment_differs(deployment,
                       (Difference){"tags", set->len ? set->str : "none that bears on a failover",
                                    "no tags", set->len > 0});
}

static void note_bootstrap(Deployment *deployment, const Yaml *bootstrap) {
    for (guint i = 0; bootstrap->keys && i < bootstrap->count; i++) {
        g_autofree char *key = g_strconcat("bootstrap.", bootstrap->keys[i]->text, NULL);
        if (!g_str_equal(key, "bootstrap.dcs"))
            patroni_note_left_out(deployment, key);
    }
}

gboolean patroni_note_section(Deployment *deployment, const char *key, const Yaml *section) {
    if (g_strv_contains(stores, key) ||
        g_strv_contains(STRV("scope", "name", "namespace", "restapi", "ctl", "log"), key))
        return FALSE;
    if (g_str_equal(key, "bootstrap")) {
        note_bootstrap(deployment, section);
        return FALSE;
    }
    if (g_str_equal(key, "tags"))
        note_tags(deployment, section);
    else if (g_str_equal(key, "citus") || g_str_has_prefix(key, "thread_"))
        patroni_note_left_out(deployment, key);
    else
        deployment_differs(
            deployment, (Difference){key, "set where Patroni does not read it", "left out", FALSE});
    return TRUE;
}

/* An `etcd` section with only the lab's own keys names no store. */
static const char *store_of(const Yaml *file) {
    for (const char *const *name = stores; *name; name++) {
        const Yaml *section = yaml_get(file, *name);
        guint ours = (yaml_get(section, "members") != NULL) + (yaml_get(section, "on") != NULL);
        if (section && section->count > ours)
            return *name;
    }
    return NULL;
}

/* 0 unless it lists them: one address may stand for any number. */
static int count_hosts(const Yaml *section) {
    const Yaml *hosts = yaml_get(section, "hosts");
    if (!hosts || hosts->kind != YAML_SCALAR)
        return hosts ? (int)hosts->count : 0;
    g_auto(GStrv) listed = g_strsplit(hosts->text, ",", -1);
    return (int)g_strv_length(listed);
}

static char *describe_etcd(int members, gboolean old_api) {
    const char *api = old_api ? ", through its v2 API" : "";
    if (!members)
        return g_strconcat("etcd with members that the file does not list", api, NULL);
    return g_strdup_printf("etcd with %d member%s%s", members, members == 1 ? "" : "s", api);
}

static void note_store(Deployment *deployment, const char *kubernetes, const char *lab) {
    const char *store = store_of(deployment->cluster);
    if (!store)
        return;
    const Yaml *section = yaml_get(deployment->cluster, store);
    g_autofree char *yours = g_str_has_prefix(store, "etcd")
                                 ? describe_etcd(count_hosts(section), g_str_equal(store, "etcd"))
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
    gboolean yours = FALSE;
    yaml_bool(yaml_get(yaml_get(deployment->cluster, "kubernetes"), "use_endpoints"), &yours, NULL);
    note_store(deployment, kinds[yours != FALSE], kinds[endpoints != FALSE]);
}
