#include "stacks/patroni/files.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/patroni/lab_keys.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/seal.h"
#include "stacks/zones.h"

#define PARAMETERS "postgresql.parameters"
#define DCS_PREFIX "bootstrap.dcs."
#define OF_A_NODE "^nodes\\.(.+?)\\.(zone|name|(?:tags|watchdog|postgresql)\\..+)$"

typedef struct {
    Deployment *deployment;
    PatroniConfig *config;
    json_t *shared; /* what the files give every node */
    gboolean has_dump;
    GError *problems;
} FilesReading;

static void refuse(FilesReading *reading, const Yaml *place, const char *what, const char *hint) {
    GError *problem = NULL;
    yaml_error(place, &problem, "%s", what);
    if (hint)
        error_hint(&problem, "%s", hint);
    error_collect(&reading->problems, &problem);
}

static void merge(json_t *into, const json_t *from) {
    g_autoptr(json_t) copy = json_deep_copy(from);
    json_object_update_recursive(into, copy);
}

static gboolean is_named(const Yaml *file) {
    return yaml_get(file, "name") || yaml_get(yaml_get(file, "postgresql"), "name");
}

static gboolean is_patroni_yml(const Yaml *file) {
    return is_named(file) || yaml_get(file, "bootstrap") || yaml_get(file, "scope") ||
           yaml_get(file, "restapi");
}

/* Among several files, one without any timer is a part of the nodes' own. */
static gboolean is_dump(const Deployment *deployment, const Yaml *file) {
    return !is_patroni_yml(file) &&
           (!cluster_file(deployment, 1) || yaml_get(file, "ttl") || yaml_get(file, "loop_wait"));
}

static void read_dump(FilesReading *reading, const Yaml *file, json_t *sealed) {
    PatroniConfig *config = reading->config;
    if (reading->has_dump)
        refuse(reading, file, "this is a second dynamic configuration; give one", NULL);
    reading->has_dump = TRUE;
    /* With `instances` it is written for the lab. Patroni itself would not read these here. */
    for (const char *const *key = STRV("tags", "watchdog"); yaml_get(file, "instances") && *key;
         key++) {
        if (json_at(sealed, *key))
            json_object_set(reading->shared, *key, json_at(sealed, *key));
        json_object_del(sealed, *key);
    }
    json_decref(config->dynamic);
    config->dynamic = json_incref(sealed);
    config->dynamic_source = file;
}

static void read_dcs(FilesReading *reading, const Yaml *file, json_t *sealed) {
    PatroniConfig *config = reading->config;
    const Yaml *source = yaml_get(yaml_get(file, "bootstrap"), "dcs");
    json_t *dcs = json_at(sealed, "bootstrap.dcs");
    if (json_is_object(dcs) && !config->dynamic) {
        config->dynamic = json_incref(dcs);
        config->dynamic_source = source;
    } else if (json_is_object(dcs) && !reading->has_dump && !json_equal(dcs, config->dynamic)) {
        deployment_differs(reading->deployment,
                           (Difference){"bootstrap.dcs", "is not the same in all files",
                                        "is the first file's", TRUE});
    }
    json_object_del(json_at(sealed, "bootstrap"), "dcs");
}

static void add_member(FilesReading *reading, const Yaml *file, json_t *sealed) {
    PatroniConfig *config = reading->config;
    size_t count = json_array_size(config->members);
    if (count == STACK_MAX_INSTANCES) {
        refuse(reading, file, "a lab has nine database nodes at most; leave this file out", NULL);
        return;
    }
    if (!json_at(sealed, "name") && json_at(sealed, "postgresql.name"))
        json_object_set(sealed, "name", json_at(sealed, "postgresql.name"));
    json_object_del(json_at(sealed, "postgresql"), "name");
    config->sources[count] = file;
    json_array_append(config->members, sealed);
}

static void read_file(FilesReading *reading, const Yaml *file, gboolean some_are_named) {
    Deployment *deployment = reading->deployment;
    GError *problem = NULL;
    if (!yaml_expect(file, YAML_MAP, &problem)) {
        error_collect(&reading->problems, &problem);
        return;
    }
    g_autoptr(json_t) sealed = patroni_seal(file);
    json_array_append_new(deployment->kept_files, json_deep_copy(sealed));
    const Yaml *dcs = yaml_get(yaml_get(file, "bootstrap"), "dcs");
    patroni_lab_keys_take(reading->config, dcs, json_at(sealed, "bootstrap.dcs"),
                          &reading->problems);
    patroni_lab_keys_take(reading->config, file, sealed, &reading->problems);
    if (is_dump(deployment, file)) {
        read_dump(reading, file, sealed);
        return;
    }
    read_dcs(reading, file, sealed);
    if (some_are_named ? is_named(file) : is_patroni_yml(file))
        add_member(reading, file, sealed);
    else
        merge(reading->shared, sealed);
}

static void read_files(FilesReading *reading) {
    Deployment *deployment = reading->deployment;
    PatroniConfig *config = reading->config;
    gboolean some_are_named = FALSE;
    for (guint i = 0; cluster_file(deployment, i); i++)
        some_are_named |= is_named(cluster_file(deployment, i));
    for (guint i = 0; cluster_file(deployment, i); i++)
        read_file(reading, cluster_file(deployment, i), some_are_named);
    if (!config->dynamic && deployment->cluster->kind == YAML_MAP)
        refuse(reading, deployment->cluster,
               "this patroni.yml has no bootstrap.dcs, so the cluster's settings are not in it",
               "save the output of 'patronictl show-config', and give that file too, with another "
               "--cluster");
    config->dynamic = config->dynamic ?: json_object();
    config->dynamic_source = config->dynamic_source ?: deployment->cluster;
    /* So that run.json shows them. */
    json_object_update_missing_new(
        config->dynamic, json_pack("{si si si}", "ttl", 30, "loop_wait", 10, "retry_timeout", 10));
}

/* The name of a parameter may have a dot of its own. */
static void put(json_t *root, const char *key, json_t *value) {
    if (!g_str_has_prefix(key, PARAMETERS ".")) {
        json_put(root, key, value);
        return;
    }
    if (!json_is_object(json_at(root, PARAMETERS)))
        json_put(root, PARAMETERS, json_object());
    json_object_set_new(json_at(root, PARAMETERS), key + sizeof PARAMETERS, value);
}

static json_t *seal_override(FilesReading *reading, const char *key, const Yaml *place) {
    g_autoptr(json_t) value = patroni_seal_override(key, place);
    if (!patroni_is_hidden(value))
        return g_steal_pointer(&value);
    refuse(reading, place,
           "this cannot be set: the lab chooses commands, files, addresses and memory itself",
           NULL);
    return NULL;
}

static void set_everywhere(FilesReading *reading, const char *key, const Yaml *place) {
    PatroniConfig *config = reading->config;
    if (patroni_lab_keys_set(config, key, place, &reading->problems))
        return;
    g_autoptr(json_t) value = seal_override(reading, key, place);
    gboolean is_local = g_str_has_prefix(key, "tags.") || g_str_has_prefix(key, "watchdog.");
    if (!value)
        return;
    if (!is_local)
        put(config->dynamic, key, json_incref(value));
    /* A node's own postgresql section would win over the dynamic configuration. */
    if (is_local || g_str_has_prefix(key, "postgresql."))
        for (size_t i = 0; i <= json_array_size(config->members); i++)
            put(json_array_get(config->members, i) ?: reading->shared, key,
                is_local ? json_incref(value) : json_null());
    if (g_str_has_prefix(key, "tags."))
        put(config->common_tags, key, json_incref(value));
}

static json_t *find_member(FilesReading *reading, const char *name, const Yaml *place) {
    int index = patroni_member_index(reading->config, name);
    if (index >= 0)
        return json_array_get(reading->config->members, index);
    g_autofree char *what = g_strdup_printf("there is no database node '%.40s'", name);
    g_autofree char *hint =
        g_strdup_printf("name one of n1 to n%d, or raise 'instances'", reading->config->instances);
    refuse(reading, place, what, hint);
    return NULL;
}

static void read_nodes(FilesReading *reading, const Yaml *file, const json_t *sealed) {
    const Yaml *nodes = yaml_get(file, "nodes");
    GError *problem = NULL;
    if (nodes && !yaml_expect(nodes, YAML_MAP, &problem))
        error_collect(&reading->problems, &problem);
    for (guint i = 0; nodes && nodes->keys && i < nodes->count; i++) {
        const Yaml *node = nodes->items[i];
        yaml_check_keys(node, STRV(ZONE_KEY, "name", "tags", "watchdog", "postgresql"), &problem);
        if (!error_collect(&reading->problems, &problem) ||
            node->count == (yaml_get(node, ZONE_KEY) != NULL))
            continue;
        json_t *member = find_member(reading, nodes->keys[i]->text, nodes->keys[i]);
        if (member)
            merge(member, json_object_get(json_at(sealed, "nodes"), nodes->keys[i]->text));
    }
}

static void set_on_node(FilesReading *reading, const char *key, const Yaml *place) {
    g_auto(GStrv) parts = g_regex_split_simple(OF_A_NODE, key, 0, 0);
    if (!parts[1]) {
        refuse(reading, place, "a node has no such setting",
               "write nodes.NAME. before zone, name, tags.KEY, watchdog.KEY or postgresql.KEY");
        return;
    }
    if (g_str_equal(parts[2], ZONE_KEY))
        return;
    json_t *member = find_member(reading, parts[1], place);
    json_t *value = member ? seal_override(reading, parts[2], place) : NULL;
    if (value)
        put(member, parts[2], value);
}

static void read_overrides(FilesReading *reading, gboolean of_nodes) {
    Deployment *deployment = reading->deployment;
    for (void *at = json_object_iter(deployment->overrides); at;
         at = json_object_iter_next(deployment->overrides, at)) {
        const char *key = json_object_iter_key(at);
        if (g_str_has_prefix(key, "nodes.") != of_nodes)
            continue;
        const Yaml *place = cluster_override(deployment, key);
        if (of_nodes)
            set_on_node(reading, key, place);
        else
            set_everywhere(
                reading, g_str_has_prefix(key, DCS_PREFIX) ? key + strlen(DCS_PREFIX) : key, place);
    }
}

/* Each node's own file goes on top of the shared parts. */
static void share(FilesReading *reading) {
    json_t *members = reading->config->members;
    if (!json_array_size(members))
        json_array_append_new(members, json_object());
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *member = json_deep_copy(reading->shared);
        merge(member, json_array_get(members, i));
        json_array_set_new(members, i, member);
    }
}

gboolean patroni_files_read(Deployment *deployment, PatroniConfig *config, GError **error) {
    g_autoptr(json_t) shared = json_object();
    FilesReading reading = {deployment, config, shared, FALSE, NULL};
    deployment->kept_files = json_array();
    config->members = json_array();
    config->common_tags = json_object();
    read_files(&reading);
    read_overrides(&reading, FALSE);
    share(&reading);
    patroni_members_complete(deployment, config, &reading.problems);
    for (guint i = 0, kept = 0; cluster_file(deployment, i); i++)
        if (cluster_file(deployment, i)->kind == YAML_MAP)
            read_nodes(&reading, cluster_file(deployment, i),
                       json_array_get(deployment->kept_files, kept++));
    read_overrides(&reading, TRUE);
    patroni_members_check(deployment, config, &reading.problems);
    return error_collect(error, &reading.problems);
}

/* As far down as the file has the key. */
static const Yaml *descend(const Yaml *map, const char *key) {
    const Yaml *whole = yaml_get(map, key);
    g_autofree char *first = g_strndup(key, strcspn(key, "."));
    const Yaml *inner = key[strlen(first)] ? yaml_get(map, first) : NULL;
    return whole ?: inner ? descend(inner, key + strlen(first) + 1) : map;
}

const Yaml *patroni_place_of(Deployment *deployment, int member, const char *key) {
    const PatroniConfig *config = patroni_config_of(deployment);
    for (void *at = json_object_iter(deployment->overrides); at;
         at = json_object_iter_next(deployment->overrides, at)) {
        const char *given = json_object_iter_key(at);
        g_auto(GStrv) parts = g_regex_split_simple(OF_A_NODE, given, 0, 0);
        const char *rest = g_str_has_prefix(given, DCS_PREFIX) ? given + strlen(DCS_PREFIX) : given;
        if (parts[0] && parts[1])
            rest = patroni_member_index(config, parts[1]) == member ? parts[2] : "";
        if (g_ascii_strncasecmp(rest, key, strlen(key)) == 0 && strchr(".", rest[strlen(key)]))
            return cluster_override(deployment, given);
    }
    return descend(member < 0 ? config->dynamic_source : config->sources[member] ?: deployment->cluster, key);
}
