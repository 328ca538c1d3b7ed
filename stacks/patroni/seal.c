#include "stacks/patroni/seal.h"

#include "common/text.h"
#include "stacks/postgres/instance.h"

#define PARAMETERS "postgresql.parameters."
#define PARAMETER "^postgresql\\.parameters\\."

#define NUMBER "[-+]?(0x[0-9a-f]+|[0-9]*\\.?[0-9]+(e[-+]?[0-9]+)?)"
#define PLAIN NUMBER " ?([kMGT]?B|[mu]?s|min|h|d)?|on|off|true|false|yes|no|quorum|"
#define NAME "(?!\\d+(\\.\\d+){3}\\z)\\w[\\w.@-]{0,62}"
#define NEVER NULL

const char *const patroni_store_sections[] = {"consul",     "etcd", "etcd3",     "exhibitor",
                                              "kubernetes", "raft", "zookeeper", NULL};

/* The first row whose key fits counts. */
static const struct {
    const char *key, *shape;
} rules[] = {
    {"(pass|password|passwd|passphrase|pwd|secret|token|key)$", NEVER},
    {"^(version|archive|store|zone|name|postgresql\\.name|tags\\.replicatefrom)$", NAME},
    {"^(etcd3?|consul|zookeeper)\\.(members|on)$|^watchdog\\.mode$", NAME},
    {"^(kubernetes\\.use_endpoints|watchdog\\.safety_margin|bootstrap\\.initdb\\.wal-segsize)$",
     PLAIN},
    {"^(permanent_(replication_)?|ignore_)?slots\\.(.+\\.)?(name|type|database|plugin|failover|"
     "cluster_type)"
     "$",
     NAME},
    {"^bootstrap\\.initdb(\\.encoding)?$", "(no-)?data-checksums|UTF-?8"},
    {"^consul\\.(host|url)$", "(https?://)?(localhost|127\\.0\\.0\\.1)(:\\d+)?/?"},
    {"^consul\\.(consistency|checks)$", "default|consistent|stale|serfHealth"},
    {"^bootstrap\\.method$", "initdb"},
    {"^postgresql\\.create_replica_methods?$", "basebackup"},
    {PARAMETER "archive_mode$", PLAIN "always"},
    {PARAMETER "shared_preload_libraries$",
     "(\\s*+\"?(\\$libdir/)?\\w[\\w-]*+(\\.so)?\"?\\s*+(,|\\z))*+"},
    /* The first three size a production machine, and would not fit a lab. */
    {PARAMETER "(shared_buffers|huge_pages|wal_buffers|lc_.*|.*_tablespaces?|primary_slot_name|"
               "recovery_(target.*|min_apply_delay))$",
     NEVER},
    {PARAMETER "synchronous_standby_names$", "([\\s,()*\"]|\\w[\\w.@-]*+)*+"},
    {PARAMETER "(log_)?timezone$", "[\\w+-]+(/[\\w+-]+)*"},
    {PARAMETER ".*\\..*(pass|secret|token|key|auth|user|host|addr|salt|script)", NEVER},
    {PARAMETER ".*\\.", PLAIN "[a-z_]{1,12}"},
    {PARAMETER, PLAIN "[a-z][\\w-]*(,? ?[a-z]+){0,4}"},
    {"^(scope|namespace|description)$|^postgresql\\.(pre_promote|before_stop|listen|database|scope|"
     "krbsrvname|pg_(hba|ident|hosts)|.*_(address|dir|conf|name))$",
     NEVER},
    {"^((postgresql|tags)\\.)?[^.]+$", PLAIN},
    {"", NEVER},
};

static gboolean fits(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean has_shape(const char *shape, const char *text) {
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", shape);
    return strlen(text) < 1000 && fits(whole, text);
}

static const char *shape_of(const char *key) {
    static GRegex *compiled[G_N_ELEMENTS(rules)];
    if (g_str_has_prefix(key, PARAMETERS) &&
        instance_parameter_is_reserved(key + strlen(PARAMETERS)) &&
        !fits(PARAMETER "(archive_mode|shared_preload_libraries)\\z", key))
        return NEVER;
    for (size_t row = 0;; row++) {
        if (!compiled[row])
            compiled[row] = g_regex_new(rules[row].key, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        if (g_regex_match(compiled[row], key, 0, NULL))
            return rules[row].shape;
    }
}

/* Templates keep archive_mode on with such a command, so that archiving can begin without a
 * restart. */
static gboolean archives_nothing(const char *key, const char *text) {
    return fits(PARAMETER "archive_(command|library)$", key) &&
           has_shape("\\s*((/usr)?(/bin/)?true|cd \\.|:|exit 0|)\\s*", text);
}

static json_t *seal_scalar(const char *key, const Yaml *node) {
    g_autoptr(json_t) value = yaml_to_json(node);
    if (json_is_null(value) || archives_nothing(key, node->text))
        return json_null();
    const char *shape = shape_of(key);
    /* Patroni's YAML takes 1_048_576 for a number. */
    if (shape && node->plain && has_shape("[1-9][0-9]{0,2}(_[0-9]{3}){1,5}", node->text)) {
        g_autoptr(GString) digits = g_string_new(node->text);
        g_string_replace(digits, "_", "", 0);
        return json_integer(g_ascii_strtoll(digits->str, NULL, 10));
    }
    if (shape && has_shape(shape, node->text))
        return g_steal_pointer(&value);
    /* Empty, these say that there is none. */
    gboolean is_none = !*node->text && !g_str_has_prefix(key, PARAMETERS);
    return is_none ? json_null() : json_string(PATRONI_HIDDEN);
}

json_t *patroni_seal_override(const char *key, const Yaml *value) {
    const char *shape = shape_of(key);
    gboolean is_free_text = g_str_has_prefix(key, PARAMETERS) && !strpbrk(value->text, "\r\n") &&
                            !fits("_libraries$", key);
    /* A mistyped word passes, so that its refusal can show it. */
    if (shape && (is_free_text || has_shape("\\w+", value->text)))
        return yaml_to_json(value);
    return shape || !value->plain || !g_str_equal(value->text, "null") ? seal_scalar(key, value)
                                                                       : json_null();
}

gboolean patroni_is_hidden(const json_t *value) {
    return g_strcmp0(json_string_value(value), PATRONI_HIDDEN) == 0;
}

static char **hosts_of(const Yaml *section) {
    const Yaml *hosts = yaml_get(section, "hosts");
    char **listed = NULL;
    if (hosts && hosts->text)
        return g_regex_split_simple("\\s*,\\s*", hosts->text, G_REGEX_RAW, 0);
    return yaml_strings(hosts, &listed, NULL) && listed ? listed : g_new0(char *, 1);
}

static json_t *seal_tree(const char *key, const Yaml *node) {
    if (node->kind == YAML_SCALAR)
        return seal_scalar(key, node);
    json_t *whole = node->kind == YAML_LIST ? json_array() : json_object();
    for (guint i = 0; i < node->count; i++) {
        if (node->kind == YAML_LIST) {
            json_array_append_new(whole, seal_tree(key, node->items[i]));
            continue;
        }
        const char *name = node->keys[i]->text;
        g_autofree char *inner = g_strjoin(*key ? "." : "", key, name, NULL);
        gboolean is_top = g_str_equal(inner, "bootstrap.dcs") || g_str_equal(key, "nodes");
        /* A key can be a name of the user's choosing, such as a login or a host. */
        gboolean opaque = fits("^bootstrap\\.users$|\\.(auth_data|set_acls)$", inner);
        json_object_set_new(whole, name,
                            opaque ? json_string(PATRONI_HIDDEN)
                                   : seal_tree(is_top ? "" : inner, node->items[i]));
    }
    return whole;
}

static gboolean is_same_host(const char *one, const Yaml *other) {
    const char *host = strstr(one, "//") ? strstr(one, "//") + 2 : one;
    size_t length = strcspn(host, ":");
    return other && other->text && length == strcspn(other->text, ":") &&
           strncmp(host, other->text, length) == 0;
}

static void tell_members(const Yaml *file, const char *store, json_t *section) {
    g_auto(GStrv) hosts = hosts_of(yaml_get(file, store));
    if (!*hosts || !json_is_object(section))
        return;
    json_t *hidden = json_array();
    for (char **host = hosts; *host; host++) {
        if (**host)
            json_array_append_new(hidden, json_string(PATRONI_HIDDEN));
        if (hosts[1] && !json_at(section, "on") &&
            (is_same_host(*host, yaml_get(yaml_get(file, "postgresql"), "connect_address")) ||
             is_same_host(*host, yaml_get(yaml_get(file, "restapi"), "connect_address"))))
            json_put(section, "on", json_string("databases"));
    }
    json_put(section, "hosts", hidden);
}

/* As in /usr/lib/postgresql/17/bin, /usr/pgsql-17/bin and /var/lib/pgsql/17/data. */
static int major_in(const Yaml *path) {
    g_auto(GStrv) parts = g_regex_split_simple(
        "(?:postgres(?:ql)?|pgsql|pg|pgdata|pgpro)[/@_-]?(9(?=\\.\\d)|[12]\\d)(?![0-9a-z])",
        path && path->text ? path->text : "", G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return parts[0] && parts[1] ? (int)g_ascii_strtoll(parts[1], NULL, 10) : 0;
}

static void tell_major(const Yaml *file, json_t *sealed) {
    const Yaml *dcs = yaml_get(yaml_get(file, "bootstrap"), "dcs") ?: file;
    int major = 0;
    for (const char *const *key = STRV("bin_dir", "data_dir", "config_dir"); !major && *key; key++)
        major = major_in(yaml_get(yaml_get(file, "postgresql"), *key))
                    ?: major_in(yaml_get(yaml_get(dcs, "postgresql"), *key));
    /* Pigsty's paths have no number, and it notes the major here. */
    if (!major)
        yaml_int(yaml_get(dcs, "pg_version"), 9, 99, &major, NULL);
    if (major && !json_at(sealed, "postgres_major"))
        json_put(sealed, "postgres_major", json_integer(major));
}

json_t *patroni_seal(const Yaml *file) {
    json_t *sealed = seal_tree("", file);
    for (const char *const *store = patroni_store_sections; *store; store++)
        tell_members(file, *store, json_at(sealed, *store));
    tell_major(file, sealed);
    return sealed;
}
