#include "stacks/patroni/lab_keys.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/seal.h"
#include "stacks/patroni/store.h"
#include "stacks/zones.h"

enum { MOST_STORE_MEMBERS = 7 };

static gboolean read_instances(PatroniConfig *config, const Yaml *value, GError **error) {
    return yaml_int(value, 1, STACK_MAX_INSTANCES, &config->instances, error);
}

static gboolean read_version(PatroniConfig *config, const Yaml *value, GError **error) {
    if (!value->text || !patroni_is_release(value->text))
        return yaml_error(value, error, "'version' must be a whole Patroni release, such as 4.0.7");
    g_free(config->version);
    config->version = g_strdup(value->text);
    return TRUE;
}

static gboolean read_major(PatroniConfig *config, const Yaml *value, GError **error) {
    return yaml_int(value, 9, 99, &config->postgres_major, error);
}

static gboolean read_members(PatroniConfig *config, const Yaml *value, GError **error) {
    return yaml_int(value, 1, MOST_STORE_MEMBERS, &config->store.members, error);
}

static gboolean read_place(PatroniConfig *config, const Yaml *value, GError **error) {
    return yaml_choice(value, "place", STRV("apart", "databases"), &config->store.on_databases,
                       error);
}

/* A row without a reader is read elsewhere. */
static const struct {
    const char *key;
    gboolean (*read)(PatroniConfig *config, const Yaml *value, GError **error);
} keys[] = {
    {"instances", read_instances},
    {"version", read_version},
    {"postgres_major", read_major},
    {"store", patroni_store_read_choice},
    {"etcd.members", read_members},
    {"etcd.on", read_place},
    {"archive", patroni_archive_read_mode},
    {"archive_restore", patroni_archive_read_restore},
    {ZONE_LATENCY_KEY, NULL},
    {"nodes", NULL},
    {"description", NULL},
};

gboolean patroni_lab_keys_set(PatroniConfig *config, const char *key, const Yaml *value,
                              GError **problems) {
    /* The store's two keys may stand in the section of any store. */
    gboolean of_store = g_regex_match_simple("^(etcd3|consul|zookeeper)\\.", key, 0, 0);
    g_autofree char *name = of_store ? g_strconcat("etcd", strchr(key, '.'), NULL) : g_strdup(key);
    for (size_t row = 0; row < G_N_ELEMENTS(keys); row++) {
        GError *problem = NULL;
        if (!g_str_equal(name, keys[row].key))
            continue;
        if (keys[row].read && !keys[row].read(config, value, &problem))
            error_collect(problems, &problem);
        return TRUE;
    }
    return FALSE;
}

/* Sealing adds some keys that the file lacks. */
static gboolean take(PatroniConfig *config, const char *key, const Yaml *given,
                     const json_t *sealed, const Yaml *file, GError **problems) {
    g_autofree char *text =
        json_is_string(sealed) ? g_strdup(json_string_value(sealed)) : json_line(sealed);
    const Yaml added = {.kind = YAML_SCALAR, .file = file->file, .line = file->line, .text = text};
    return patroni_lab_keys_set(config, key, given ?: &added, problems);
}

static void take_store(PatroniConfig *config, const Yaml *file, const char *name, json_t *section,
                       GError **problems) {
    for (const char *const *own = STRV("members", "on"); *own; own++) {
        g_autofree char *key = g_strconcat("etcd.", *own, NULL);
        if (json_at(section, *own))
            take(config, key, yaml_get(yaml_get(file, name), *own), json_at(section, *own), file,
                 problems);
        json_object_del(section, *own);
    }
    if (json_object_size(section) && !config->store.yours) {
        config->store.yours = name;
        config->store.settings = json_incref(section);
    }
}

void patroni_lab_keys_take(PatroniConfig *config, const Yaml *file, json_t *sealed,
                           GError **problems) {
    for (const char *const *store = patroni_store_sections; *store; store++) {
        take_store(config, file, *store, json_at(sealed, *store), problems);
        json_object_del(sealed, *store);
    }
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (sealed, next, key, value) {
        if (!json_is_null(value) && take(config, key, yaml_get(file, key), value, file, problems))
            json_object_del(sealed, key);
    }
}
