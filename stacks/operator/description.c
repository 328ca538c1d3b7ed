#include "stacks/operator/description.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/kube/pods.h"
#include "stacks/manifests.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/template.h"
#include "stacks/patroni/api.h"

typedef enum { TEXT, NAME, PATTERN, PATHS, MAP, FORMULA, OTHER } Form;
typedef enum { OPTIONAL, REQUIRED, WITH_PATRONI, WITHOUT_PATRONI } Need;

#define AT(field) offsetof(Operator, field)

/* Every key. Those of the form OTHER are read by hand. */
static const struct {
    const char *path;
    Form form;
    Need need;
    size_t offset;
} keys[] = {
    {"name", NAME, REQUIRED, AT(name)},
    {"title", TEXT, REQUIRED, AT(title)},
    {"summary", TEXT, OPTIONAL, AT(summary)},
    {"operator.program", NAME, REQUIRED, AT(program)},
    {"operator.namespace", NAME, REQUIRED, AT(space)},
    {"operator.deployment", NAME, REQUIRED, AT(deployment)},
    {"operator.lease", NAME, OPTIONAL, AT(lease)},
    {"operator.version", NAME, REQUIRED, AT(version)},
    {"operator.url", TEXT, OPTIONAL, AT(url)},
    {"operator.sha256", NAME, OPTIONAL, AT(sha256)},
    {"operator.manifest_hint", TEXT, OPTIONAL, AT(manifest_hint)},
    {"operator.image_variable", NAME, OPTIONAL, AT(image_variable)},
    {"cluster.apiVersion", TEXT, REQUIRED, AT(api_version)},
    {"cluster.kind", NAME, REQUIRED, AT(kind)},
    {"cluster.plural", NAME, REQUIRED, AT(plural)},
    {"cluster.instances", FORMULA, REQUIRED, AT(instances)},
    {"cluster.keep", PATHS, OPTIONAL, AT(keep)},
    {"cluster.parameters", PATHS, OPTIONAL, AT(parameters)},
    {"cluster.deciding", PATHS, OPTIONAL, AT(deciding)},
    {"cluster.template", MAP, REQUIRED, AT(template)},
    {"cluster.healthy", MAP, OPTIONAL, AT(healthy)},
    {"cluster.rest", OTHER, OPTIONAL, 0},
    {"roles.label", TEXT, REQUIRED, AT(role_label)},
    {"roles.primary_label", TEXT, WITHOUT_PATRONI, AT(primary_label)},
    {"roles.standby_label", TEXT, WITHOUT_PATRONI, AT(standby_label)},
    {"roles.primary", TEXT, WITHOUT_PATRONI, AT(primary)},
    {"roles.synchronous", FORMULA, WITHOUT_PATRONI, AT(synchronous)},
    {"patroni.scope", NAME, WITH_PATRONI, AT(patroni.scope)},
    {"patroni.store", OTHER, WITH_PATRONI, 0},
    {"patroni.settings", TEXT, WITH_PATRONI, AT(patroni_settings)},
    {"agent.pattern", PATTERN, WITHOUT_PATRONI, AT(parts[1].pattern)},
    {"agent.log_words", PATTERN, OPTIONAL, AT(parts[1].log_words)},
    {"agent.port", OTHER, OPTIONAL, 0},
    {"service", NAME, REQUIRED, AT(service)},
    {"login.secret", NAME, REQUIRED, AT(login.secret)},
    {"login.user", NAME, REQUIRED, AT(login.user)},
    {"login.password", NAME, REQUIRED, AT(login.password)},
    {"login.database", NAME, REQUIRED, AT(login.database)},
    {"admin.secret", NAME, REQUIRED, AT(admin.secret)},
    {"admin.user", NAME, REQUIRED, AT(admin.user)},
    {"admin.password", NAME, REQUIRED, AT(admin.password)},
    {"timers", MAP, WITHOUT_PATRONI, AT(timers)},
    {"operations", MAP, OPTIONAL, AT(operations)},
    {"strands_standbys", OTHER, OPTIONAL, 0},
    {"collect", MAP, OPTIONAL, AT(collect)},
};

/* With the placeholders that each may have. */
static const struct {
    const char *name, *placeholders[4];
} operations[] = {
    {"switchover", {"now", "pod", "owner"}},      {"failover", {"now", "pod", "owner"}},
    {"restart_primary", {"now", "pod", "owner"}}, {"rolling_update", {"now"}},
    {"synchronous", {"now", "standbys"}},         {"asynchronous", {"now"}},
};

static gboolean check_keys(const Yaml *map, const char *prefix, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (!g_str_has_prefix(keys[i].path, prefix))
            continue;
        const char *rest = keys[i].path + strlen(prefix);
        g_autofree char *key = g_strndup(rest, strcspn(rest, "."));
        g_autofree char *section = g_strconcat(key, ".", NULL);
        if (g_ptr_array_find_with_equal_func(known, key, g_str_equal, NULL))
            continue;
        if (strchr(rest, '.') && yaml_get(map, key) &&
            !check_keys(yaml_get(map, key), section, error))
            return FALSE;
        g_ptr_array_add(known, g_steal_pointer(&key));
    }
    return yaml_check_keys(map, (const char *const *)text_strv(known), error);
}

static gboolean read_paths(Operator *op, const Yaml *node, const char *const **paths,
                           GError **error) {
    char **list = NULL;
    if (!yaml_strings(node, &list, error))
        return FALSE;
    *paths = arena_strv(op->arena, list);
    for (; *list; list++)
        if (!g_str_has_prefix(*list, "spec."))
            return yaml_error(node, error, "'%.60s' does not begin with 'spec.'", *list);
    return TRUE;
}

static gboolean read_value(Operator *op, Form form, const Yaml *node, gpointer field,
                           GError **error) {
    if (form == PATHS)
        return read_paths(op, node, field, error);
    if (form == MAP || form == FORMULA) {
        *(const Yaml **)field = node;
        return form == MAP ? yaml_expect(node, YAML_MAP, error) : formula_check(node, NULL, error);
    }
    if (!yaml_text(node, field, error))
        return FALSE;
    if (form == NAME && !text_is_name(node->text))
        return yaml_error(node, error, "a name has only letters, digits, '-', '_' and '.'");
    g_autoptr(GRegex) regex = form == PATTERN ? g_regex_new(node->text, 0, 0, NULL) : NULL;
    return form != PATTERN || regex || yaml_error(node, error, "this is no regular expression");
}

static gboolean read_keys(Operator *op, GError **error) {
    const Yaml *patroni = yaml_get(op->root, "patroni");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Yaml *node = manifest_at(op->root, keys[i].path);
        Need need = keys[i].need;
        if (!node && (need == REQUIRED || need == (patroni ? WITH_PATRONI : WITHOUT_PATRONI)))
            return yaml_error(op->root, error, "an operator's description needs %s", keys[i].path);
        if (node && patroni && need == WITHOUT_PATRONI)
            return yaml_error(node, error, "Patroni's keys decide %s; remove it", keys[i].path);
        if (node && keys[i].form != OTHER &&
            !read_value(op, keys[i].form, node, G_STRUCT_MEMBER_P(op, keys[i].offset), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_others(Operator *op, GError **error) {
    int store = 0;
    gboolean ok =
        yaml_duration(manifest_at(op->root, "cluster.rest"), &op->rest, error) &&
        yaml_choice(manifest_at(op->root, "patroni.store"), "store",
                    STRV("configmaps", "endpoints"), &store, error) &&
        yaml_int(manifest_at(op->root, "agent.port"), 1, G_MAXUINT16, op->parts[1].ports, error) &&
        yaml_bool(yaml_get(op->root, "strands_standbys"), &op->strands_standbys, error);
    op->patroni.endpoints = store;
    op->patroni.role_label = op->role_label;
    return ok;
}

static gboolean is_api_path(const Yaml *node, int parts, const char *example, GError **error) {
    g_auto(GStrv) names = g_strsplit(node->text ?: "", "/", -1);
    gboolean sound = (int)g_strv_length(names) == parts;
    for (char **name = names; *name; name++)
        sound &= text_is_name(*name);
    return sound || yaml_error(node, error, "expected %s", example);
}

static gboolean find_paths(Operator *op, GError **error) {
    for (guint i = 0; op->collect && i < op->collect->count; i++) {
        if (!text_is_name(op->collect->keys[i]->text))
            return yaml_error(op->collect->keys[i], error, "expected a plain file name");
        if (!is_api_path(op->collect->items[i], 3, "GROUP/VERSION/PLURAL", error))
            return FALSE;
    }
    op->group =
        arena_printf(op->arena, "%.*s/", (int)strcspn(op->api_version, "/"), op->api_version);
    op->list_path = arena_printf(op->arena, PODS_IN("%s") "/%s", op->api_version, op->plural);
    op->path = arena_printf(op->arena, "%s/" OPERATOR_CLUSTER_NAME, op->list_path);
    return is_api_path(manifest_at(op->root, "cluster.apiVersion"), 2, "GROUP/VERSION", error);
}

static gboolean check_operations(const Yaml *given, GError **error) {
    const char *names[G_N_ELEMENTS(operations) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const Yaml *patch = yaml_get(given, names[i] = operations[i].name);
        if (patch && !(yaml_expect(patch, YAML_MAP, error) &&
                       template_check(patch, operations[i].placeholders, error)))
            return FALSE;
    }
    if (!yaml_get(given, "synchronous") != !yaml_get(given, "asynchronous"))
        return yaml_error(given, error, "give both 'synchronous' and 'asynchronous', or neither");
    return !given || yaml_check_keys(given, names, error);
}

Operator *operator_new(const Yaml *root, GError **error) {
    static const char *const none[] = {NULL};
    const Part patroni = PATRONI_PART, other = {.name = PART_AGENT, .bypasses_libc = TRUE};
    g_autoptr(Operator) op = g_new(Operator, 1);
    *op = (Operator){
        .root = yaml_ref(root),
        .arena = arena_new(),
        .summary = "a described operator",
        .keep = none,
        .parameters = none,
        .deciding = none,
        .parts = {POSTGRES_PART, yaml_get(root, "patroni") ? patroni : other, PODS_STORE_PART}};
    gboolean ok =
        check_keys(root, "", error) && read_keys(op, error) && read_others(op, error) &&
        find_paths(op, error) && check_operations(op->operations, error) &&
        template_check(op->template, STRV("instances", "image", "node_affinity"), error) &&
        (!op->timers || formula_check_timers(op->timers, error));
    return ok ? g_steal_pointer(&op) : NULL;
}

void operator_free(Operator *op) {
    yaml_unref(op->root);
    arena_free(op->arena);
    g_free(op);
}
