#include "stacks/patroni/config.h"

#include "common/error.h"
#include "common/progress.h"
#include "common/text.h"
#include "stacks/patroni/differences.h"
#include "stacks/patroni/watchdog.h"
#include "stacks/postgres/instance.h"

typedef enum { NUMBER, FLAG, MODE, MAP, TEXT, PLACE, IGNORED, REFUSED } Kind;

static const struct {
    const char *key;
    Kind kind;
    int least, most;
} settings[] = {
    {"instances", NUMBER, 1, STACK_MAX_INSTANCES},
    {"version", TEXT, 0, 0},
    {"etcd", MAP, 0, 0},
    {"etcd.members", NUMBER, 1, 5},
    {"etcd.on", PLACE, 0, 0},
    {"ttl", NUMBER, 1, 3600},
    {"loop_wait", NUMBER, 1, 3600},
    {"retry_timeout", NUMBER, 1, 3600},
    {"synchronous_mode", MODE, 0, 0},
    {"synchronous_mode_strict", FLAG, 0, 0},
    {"synchronous_node_count", NUMBER, 1, STACK_MAX_INSTANCES},
    {"failsafe_mode", FLAG, 0, 0},
    {"check_timeline", FLAG, 0, 0},
    {"pause", FLAG, 0, 0},
    {"maximum_lag_on_failover", TEXT, 0, 0},
    {"maximum_lag_on_syncnode", TEXT, 0, 0},
    {"member_slots_ttl", TEXT, 0, 0},
    {"max_timelines_history", NUMBER, 0, G_MAXINT},
    {"primary_start_timeout", NUMBER, 0, 86400},
    {"primary_stop_timeout", NUMBER, 0, 86400},
    {"master_start_timeout", NUMBER, 0, 86400},
    {"master_stop_timeout", NUMBER, 0, 86400},
    {"primary_race_backoff", NUMBER, 0, 86400},
    {"watchdog", MAP, 0, 0},
    {"watchdog.mode", TEXT, 0, 0},
    {"watchdog.safety_margin", TEXT, 0, 0},
    {"slots", IGNORED, 0, 0},
    {"ignore_slots", IGNORED, 0, 0},
    {"standby_cluster", REFUSED, 0, 0},
    {"postgresql", MAP, 0, 0},
    {"postgresql.use_pg_rewind", FLAG, 0, 0},
    {"postgresql.use_slots", FLAG, 0, 0},
    {"postgresql.remove_data_directory_on_rewind_failure", FLAG, 0, 0},
    {"postgresql.remove_data_directory_on_diverged_timelines", FLAG, 0, 0},
    {"postgresql.parameters", MAP, 0, 0},
};

#define PARAMETERS "postgresql.parameters"

typedef struct {
    Deployment *deployment;
    json_t *values;
    GPtrArray *ignored;
    gboolean last_was_left_out;
} Reading;

/* A key may be both in bootstrap.dcs and in the node's own section. */
static gboolean leave_out(Reading *reading, const char *key) {
    const char *name = g_str_has_prefix(key, PARAMETERS ".") ? key + sizeof PARAMETERS : key;
    reading->last_was_left_out = TRUE;
    if (g_ptr_array_find_with_equal_func(reading->ignored, name, g_str_equal, NULL))
        return TRUE;
    g_ptr_array_add(reading->ignored, g_strdup(name));
    patroni_note_left_out(reading->deployment, key);
    return TRUE;
}

static gboolean read_parameter(Reading *reading, const char *key, const Yaml *node,
                               GError **error) {
    const char *name = key + sizeof PARAMETERS;
    /* The last few size a production machine, and would not fit a lab. */
    if (instance_parameter_is_reserved(name) ||
        g_strv_contains(STRV("shared_buffers", "huge_pages", "wal_buffers"), name) ||
        g_str_has_prefix(name, "lc_"))
        return leave_out(reading, key);
    if (!yaml_expect(node, YAML_SCALAR, error))
        return FALSE;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autoptr(json_t) value = yaml_to_json(node);
    if (json_is_null(value))
        return TRUE;
    /* Patroni would write YAML's booleans as True and False. */
    const char *flag = json_is_true(value) ? "on" : "off";
    json_object_set_new(json_at(reading->values, PARAMETERS), lower,
                        json_is_boolean(value) ? json_string(flag) : json_incref(value));
    return TRUE;
}

static json_t *read_scalar(size_t row, const Yaml *node, GError **error) {
    int number = 0;
    gboolean flag = FALSE;
    switch (settings[row].kind) {
    case NUMBER:
        return yaml_int(node, settings[row].least, settings[row].most, &number, error)
                   ? json_integer(number)
                   : NULL;
    case FLAG:
        return yaml_bool(node, &flag, error) ? json_boolean(flag) : NULL;
    case MODE:
        if (yaml_bool(node, &flag, NULL))
            return json_boolean(flag);
        return yaml_choice(node, "synchronous_mode", STRV("on", "off", "quorum"), &number, error)
                   ? json_string("quorum")
                   : NULL;
    case PLACE:
        return yaml_choice(node, "place", STRV("apart", "databases"), &number, error)
                   ? json_boolean(number)
                   : NULL;
    case TEXT:
        return yaml_expect(node, YAML_SCALAR, error) ? yaml_to_json(node) : NULL;
    default:
        yaml_error(node, error,
                   "pglab cannot run a %s: use the configuration of the cluster that it follows",
                   settings[row].key);
        return NULL;
    }
}

static gboolean read_map(Reading *reading, const char *prefix, const Yaml *map, GError **error);

/* `place` is where to point if `key` is unknown. */
static gboolean read_setting(Reading *reading, const char *key, const Yaml *place, const Yaml *node,
                             GError **error) {
    if (g_str_has_prefix(key, PARAMETERS "."))
        return read_parameter(reading, key, node, error);
    const char *known[G_N_ELEMENTS(settings) + 1] = {NULL};
    for (size_t row = 0; row < G_N_ELEMENTS(settings); row++) {
        known[row] = settings[row].key;
        if (!g_str_equal(key, settings[row].key))
            continue;
        if (node->plain && !*node->text)
            return TRUE;
        if (settings[row].kind == MAP)
            return read_map(reading, key, node, error);
        if (settings[row].kind == IGNORED)
            return leave_out(reading, key);
        json_t *value = read_scalar(row, node, error);
        if (value)
            json_put(reading->values, key, value);
        return value != NULL;
    }
    /* These say where one machine has things, and who logs in. */
    if (g_regex_match_simple(
            "^postgresql\\.(authentication|listen|(connect|proxy)_address|\\w+_dir|"
            "pgpass|use_unix_socket\\w*|database|name|scope|bin_name)$",
            key, 0, 0))
        return TRUE;
    gboolean is_section = g_str_has_prefix(key, "postgresql.") && node->kind != YAML_SCALAR &&
                          !g_str_has_prefix(key, "postgresql.param");
    if (is_section || g_regex_match_simple("^postgresql\\.(pre_promote|before_stop|custom_conf|"
                                           "pg_(hba|ident|ctl_timeout))$",
                                           key, 0, 0))
        return leave_out(reading, key);
    error_unknown(error, "Patroni setting", key, known);
    return yaml_locate(place, error);
}

static gboolean read_map(Reading *reading, const char *prefix, const Yaml *map, GError **error) {
    gboolean ok = yaml_expect(map, YAML_MAP, error);
    for (guint i = 0; ok && i < map->count; i++) {
        g_autofree char *key = g_strjoin(*prefix ? "." : "", prefix, map->keys[i]->text, NULL);
        ok = read_setting(reading, key, map->keys[i], map->items[i], error);
    }
    return ok;
}

/* Of a whole patroni.yml, what decides how a cluster fails over. */
static gboolean read_patroni_yml(Reading *reading, const Yaml *file, GError **error) {
    const Yaml *dcs = yaml_get(yaml_get(file, "bootstrap"), "dcs");
    if (!dcs) {
        yaml_error(
            file, error,
            "this patroni.yml has no bootstrap.dcs, so the cluster's settings are not in it");
        return error_hint(error, "save the output of 'patronictl show-config', and give that file");
    }
    gboolean ok = read_map(reading, "", dcs, error);
    for (guint i = 0; ok && i < file->count; i++) {
        const char *key = file->keys[i]->text;
        if (g_strv_contains(STRV("postgresql", "instances", "version"), key))
            ok = read_setting(reading, key, file->keys[i], file->items[i], error);
        else if (g_str_equal(key, "watchdog"))
            json_put(reading->values, key, yaml_to_json(file->items[i]));
        else if (patroni_note_section(reading->deployment, key, file->items[i]))
            g_ptr_array_add(reading->ignored, g_strdup(key));
    }
    for (const char *const *key = STRV("etcd.members", "etcd.on"); ok && *key; key++) {
        const Yaml *value = yaml_get(yaml_get(file, "etcd"), *key + strlen("etcd."));
        ok = !value || read_setting(reading, *key, value, value, error);
    }
    return ok;
}

static gboolean read_overrides(Reading *reading, json_t *overrides, GError **error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (overrides, key, value) {
        g_autofree char *text =
            json_is_string(value) ? g_strdup(json_string_value(value)) : json_line(value);
        g_autofree char *place = g_strconcat("--set ", key, NULL);
        const Yaml node = {
            .kind = YAML_SCALAR, .file = place, .line = 1, .text = text, .plain = TRUE};
        reading->last_was_left_out = FALSE;
        if (!read_setting(reading, key, &node, &node, error))
            return FALSE;
        if (reading->last_was_left_out)
            return error_set(
                error, ERROR_INPUT,
                "%s cannot be set: the lab chooses commands, files, addresses and memory itself",
                key);
    }
    return TRUE;
}

static int number_at(const json_t *values, const char *key, int otherwise) {
    return json_at(values, key) ? (int)json_integer_value(json_at(values, key)) : otherwise;
}

gboolean patroni_is_release(const char *text) {
    return g_regex_match_simple("\\A\\d+(\\.\\d+){2}\\z", text, 0, 0);
}

gboolean patroni_is_quorum(const json_t *dynamic) {
    return g_strcmp0(json_text_at(dynamic, "synchronous_mode"), "quorum") == 0;
}

int patroni_synchronous_count(const json_t *dynamic) {
    gboolean on = patroni_is_quorum(dynamic) || json_is_true(json_at(dynamic, "synchronous_mode"));
    return on ? number_at(dynamic, "synchronous_node_count", 1) : 0;
}

Timers patroni_timers(const json_t *dynamic) {
    /* The lock outlives the cut by at most ttl, and a standby acts on that within one loop. While
     * the old leader still writes, each standby can see the other ahead, which costs one loop more.
     * When a fault ends, the next loop may still meet a dead connection to the store, and it gives
     * up on that after retry_timeout. */
    Micros loop = SECONDS(number_at(dynamic, "loop_wait", 10));
    Micros horizon = SECONDS(number_at(dynamic, "ttl", 30)) + 2 * loop;
    return (Timers){.horizon = horizon,
                    .loop = loop,
                    .settle = loop + SECONDS(number_at(dynamic, "retry_timeout", 10)),
                    .recovery = MAX(2 * horizon, SECONDS(120))};
}

static gboolean check_whole(const Deployment *deployment, const PatroniConfig *config,
                            GError **error) {
    const json_t *dynamic = config->dynamic;
    if (number_at(dynamic, "loop_wait", 10) + 2 * number_at(dynamic, "retry_timeout", 10) >
        number_at(dynamic, "ttl", 30))
        return yaml_error(deployment->cluster, error,
                          "Patroni needs loop_wait + 2 * retry_timeout <= ttl; raise ttl");
    if (patroni_synchronous_count(dynamic) >= config->instances)
        return yaml_error(deployment->cluster, error,
                          "%d synchronous standbys need more than %d instances; raise 'instances'",
                          patroni_synchronous_count(dynamic), config->instances);
    if (config->etcd_on_databases && config->etcd_members > config->instances)
        return yaml_error(deployment->cluster, error,
                          "etcd has more members than there are instances; set etcd.on to apart");
    return TRUE;
}

static const char tag[] = "PatroniConfig";

PatroniConfig *patroni_config_of(const Deployment *deployment) {
    PatroniConfig *config = deployment->state;
    g_assert(config && config->tag == tag);
    return config;
}

gboolean patroni_config_read(Deployment *deployment, PatroniConfig *config, GError **error) {
    const Yaml *file = deployment->cluster;
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    Reading reading = {.deployment = deployment,
                       .values = json_pack("{si si si s{s{}}}", "ttl", 30, "loop_wait", 10,
                                           "retry_timeout", 10, "postgresql", "parameters"),
                       .ignored = ignored};
    config->tag = tag;
    config->dynamic = reading.values;
    gboolean whole_file =
        yaml_get(file, "bootstrap") || yaml_get(file, "scope") || yaml_get(file, "restapi");
    if (!(whole_file ? read_patroni_yml(&reading, file, error)
                     : read_map(&reading, "", file, error)) ||
        !read_overrides(&reading, deployment->overrides, error))
        return FALSE;
    config->ignored = g_strdupv((char **)ignored->pdata);
    config->watchdog = json_incref(json_at(reading.values, "watchdog"));
    json_object_del(reading.values, "watchdog");
    if (whole_file)
        patroni_watchdog_note(deployment, config->watchdog);
    config->instances = number_at(reading.values, "instances", 3);
    config->etcd_members = number_at(reading.values, "etcd.members", 1);
    config->etcd_on_databases = json_is_true(json_at(reading.values, "etcd.on"));
    config->version = g_strdup(json_text_at(reading.values, "version"));
    if (json_at(reading.values, "version") &&
        !(config->version && patroni_is_release(config->version)))
        return yaml_error(file, error, "'version' must be a whole Patroni release, such as 4.0.7");
    json_object_del(reading.values, "instances");
    json_object_del(reading.values, "etcd");
    json_object_del(reading.values, "version");
    return check_whole(deployment, config, error) &&
           patroni_watchdog_check(deployment, config->watchdog, config->dynamic, error);
}

void patroni_config_clear(PatroniConfig *config) {
    json_decref(config->dynamic);
    json_decref(config->watchdog);
    g_free(config->version);
    g_strfreev(config->ignored);
}

gboolean patroni_config_suits(const PatroniConfig *config, const char *version, GError **error) {
    const json_t *dynamic = config->dynamic;
    if (strverscmp(version, "3.0") < 0)
        return error_set(error, ERROR_UNSUPPORTED, "Patroni %s is too old: use 3.0 or later",
                         version);
    if (patroni_is_quorum(dynamic) && strverscmp(version, "4.0") < 0) {
        error_set(error, ERROR_UNSUPPORTED,
                  "Patroni %s has no synchronous_mode: quorum, and would silently replicate "
                  "asynchronously",
                  version);
        return error_hint(
            error, "use Patroni 4, or a cluster with synchronous_mode: on, such as sync-nq-3");
    }
    if (strverscmp(version, "3.2") >= 0 &&
        (number_at(dynamic, "ttl", 30) < 20 || number_at(dynamic, "retry_timeout", 10) < 3))
        return error_set(error, ERROR_INPUT,
                         "Patroni %s would silently raise ttl to 20 and retry_timeout to 3; ask "
                         "for at least those",
                         version);
    if (config->ignored && *config->ignored) {
        g_autofree char *names = g_strjoinv(", ", config->ignored);
        progress_say("Not carried over from the cluster file: %s", names);
    }
    return TRUE;
}
