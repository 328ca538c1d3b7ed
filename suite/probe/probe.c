#include "suite/probe/probe.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"

#define SHIPPED "suite/data/probes"

enum { SQLSTATE_LENGTH = 5 };

static void probe_free(gpointer data) {
    g_autofree Probe *probe = data;
    yaml_unref(probe->source);
    g_free(probe->domain);
    g_free(probe->topic);
    g_strfreev(probe->setup);
    g_strfreev(probe->probe);
    g_strfreev(probe->teardown);
    g_strfreev(probe->validate_setup);
    g_strfreev(probe->contains);
    g_strfreev(probe->excludes);
}

GPtrArray *probes_new(void) {
    return g_ptr_array_new_with_free_func(probe_free);
}

/* A key with no value counts as absent. */
static const Yaml *optional(const Yaml *map, const char *key) {
    const Yaml *node = yaml_get(map, key);
    return node && node->plain && g_strv_contains(STRV("", "~", "null"), node->text) ? NULL : node;
}

static gboolean read_list(const Yaml *map, const char *key, char ***list, GError **error) {
    if (!yaml_strings(optional(map, key), list, error))
        return FALSE;
    *list = *list ? *list : g_new0(char *, 1);
    return TRUE;
}

static gboolean require_text(const Yaml *map, const char *key, const char **text, GError **error) {
    const Yaml *node = yaml_require(map, key, error);
    return node && yaml_text(node, text, error);
}

static gboolean read_validator(Probe *probe, const Yaml *node, GError **error) {
    switch (probe->validate) {
    case VALIDATE_RETURNS_VALUE:
        return yaml_check_keys(node, STRV("sql", "equals"), error) &&
               require_text(node, "equals", &probe->equals, error);
    case VALIDATE_EXPLAIN_USES:
        return yaml_check_keys(node, STRV("sql", "node_type", "index_name"), error) &&
               yaml_text(optional(node, "node_type"), &probe->node_type, error) &&
               yaml_text(optional(node, "index_name"), &probe->index_name, error) &&
               (probe->node_type || probe->index_name ||
                yaml_error(node, error, "explain_uses needs node_type or index_name"));
    default:
        return yaml_check_keys(node, STRV("sql", "contains", "excludes"), error) &&
               (*probe->contains || *probe->excludes ||
                yaml_error(node, error, "explain_contains needs contains or excludes"));
    }
}

static gboolean read_validate(Probe *probe, const Yaml *map, GError **error) {
    static const char *const keys[] = {"setup", "returns_value", "explain_uses", "explain_contains",
                                       NULL};
    if (map && !yaml_check_keys(map, keys, error))
        return FALSE;
    const Yaml *validator = NULL;
    for (int kind = VALIDATE_RETURNS_VALUE; keys[kind]; kind++) {
        const Yaml *node = yaml_get(map, keys[kind]);
        if (node && validator)
            return yaml_error(node, error, "a probe takes one validator, and this is a second");
        if (node) {
            validator = node;
            probe->validate = kind;
        }
    }
    if (map && !validator)
        return yaml_error(map, error,
                          "validate needs returns_value, explain_uses or explain_contains");
    return read_list(map, "setup", &probe->validate_setup, error) &&
           read_list(validator, "contains", &probe->contains, error) &&
           read_list(validator, "excludes", &probe->excludes, error) &&
           (!validator || (read_validator(probe, validator, error) &&
                           require_text(validator, "sql", &probe->sql, error)));
}

static gboolean check_versions(const Yaml *list, GError **error) {
    if (list && !yaml_expect(list, YAML_LIST, error))
        return FALSE;
    for (guint i = 0; list && i < list->count; i++)
        if (!yaml_int(list->items[i], 1, 99, &(int){0}, error))
            return FALSE;
    return TRUE;
}

gboolean probe_supports(const Probe *probe, int major) {
    const Yaml *list = optional(probe->source, "supported_versions");
    for (guint i = 0; list && i < list->count; i++)
        if (g_ascii_strtoll(list->items[i]->text, NULL, 10) == major)
            return TRUE;
    return !list || !list->count;
}

static gboolean check_sense(const Probe *probe, GError **error) {
    const char *state = probe->expect_error;
    const Yaml *state_node = yaml_get(probe->source, "expect_error");
    if (state && (strlen(state) != SQLSTATE_LENGTH ||
                  strspn(state, G_CSET_DIGITS G_CSET_A_2_Z) != SQLSTATE_LENGTH))
        return yaml_error(state_node, error, "expect_error takes a SQLSTATE, such as \"23505\"");
    if (state && !*probe->probe)
        return yaml_error(state_node, error, "expect_error needs a statement under probe");
    if (!*probe->id)
        return yaml_error(probe->source, error, "the id is empty");
    return *probe->probe || probe->validate ||
           yaml_error(probe->source, error, "'%s' tests nothing: give it probe or validate",
                      probe->id);
}

static gboolean read_probe(Probe *probe, const Yaml *map, GError **error) {
    return yaml_check_keys(map,
                           STRV("id", "description", "core", "alter", "serial", "extension",
                                "supported_versions", "setup", "probe", "expect_error", "validate",
                                "teardown"),
                           error) &&
           require_text(map, "id", &probe->id, error) &&
           yaml_text(optional(map, "description"), &probe->description, error) &&
           yaml_text(optional(map, "extension"), &probe->extension, error) &&
           yaml_text(optional(map, "expect_error"), &probe->expect_error, error) &&
           yaml_bool(optional(map, "core"), &probe->core, error) &&
           yaml_bool(optional(map, "alter"), &probe->alter, error) &&
           yaml_bool(optional(map, "serial"), &probe->serial, error) &&
           check_versions(optional(map, "supported_versions"), error) &&
           read_list(map, "setup", &probe->setup, error) &&
           read_list(map, "probe", &probe->probe, error) &&
           read_list(map, "teardown", &probe->teardown, error) &&
           read_validate(probe, optional(map, "validate"), error) && check_sense(probe, error);
}

gboolean probes_add(GPtrArray *probes, const Yaml *file, const char *domain, const char *topic,
                    GError **error) {
    if (file->kind != YAML_LIST && !yaml_check_keys(file, STRV("tests"), error))
        return FALSE;
    const Yaml *list = file->kind == YAML_LIST ? file : optional(file, "tests");
    if (list && !yaml_expect(list, YAML_LIST, error))
        return FALSE;
    for (guint i = 0; list && i < list->count; i++) {
        Probe *probe = g_new(Probe, 1);
        *probe = (Probe){.source = yaml_ref(list->items[i]),
                         .domain = g_strdup(domain),
                         .topic = g_strdup(topic)};
        g_ptr_array_add(probes, probe);
        if (!read_probe(probe, list->items[i], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_shipped(GPtrArray *probes, GError **error) {
    g_auto(GStrv) domains = shipped_list(SHIPPED, "/");
    for (char **domain = domains; *domain; domain++) {
        g_autofree char *folder = g_build_filename(SHIPPED, *domain, NULL);
        g_auto(GStrv) topics = shipped_list(folder, ".yaml");
        for (char **topic = topics; *topic; topic++) {
            g_autoptr(Yaml) file = yaml_load_named("topic", folder, *topic, error);
            if (!file || !probes_add(probes, file, *domain, *topic, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean add_file(GPtrArray *probes, const char *path, GError **error) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *domain = g_path_get_basename(folder);
    g_autofree char *topic = g_path_get_basename(absolute);
    if (strrchr(topic, '.'))
        *strrchr(topic, '.') = '\0';
    g_autoptr(Yaml) file = yaml_load(path, error);
    return file && probes_add(probes, file, domain, topic, error);
}

static gboolean add_folder(GPtrArray *probes, const char *folder, int depth, GError **error) {
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        gboolean is_yaml = g_str_has_suffix(*name, ".yaml") || g_str_has_suffix(*name, ".yml");
        if (**name == '.')
            continue;
        if (is_yaml && depth > 1)
            return error_set(error, ERROR_INPUT, "%s is too deep: probes go in DOMAIN/TOPIC.yaml",
                             path);
        if (is_yaml ? !add_file(probes, path, error)
                    : depth < 2 && !add_folder(probes, path, depth + 1, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_ids(const GPtrArray *probes, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        const Yaml *first = g_hash_table_lookup(seen, probe->id);
        if (first)
            return yaml_error(probe->source, error, "the id '%s' is taken, at %s:%d", probe->id,
                              first->file, first->line);
        g_hash_table_insert(seen, (gpointer)probe->id, probe->source);
    }
    return TRUE;
}

GPtrArray *probes_load(const char *path, GError **error) {
    g_autoptr(GPtrArray) probes = probes_new();
    gboolean ok = !path                                   ? add_shipped(probes, error)
                  : g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder(probes, path, 0, error)
                                                          : add_file(probes, path, error);
    if (ok && path && !probes->len)
        ok = error_set(error, ERROR_INPUT, "%s has no probes; they go in DOMAIN/TOPIC.yaml", path);
    return ok && check_ids(probes, error) ? g_steal_pointer(&probes) : NULL;
}
