#include "stacks/patroni/reload.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/members.h"
#include "stacks/postgres/instance.h"
#include "stacks/postgres/reload.h"

#define PARAMETERS "postgresql.parameters"
#define TAGS "tags"

/* Patroni takes any key in silence, and some name a command. These do not. */
static const char *const cluster_keys[] = {"ttl",
                                           "loop_wait",
                                           "retry_timeout",
                                           "synchronous_mode",
                                           "synchronous_mode_strict",
                                           "synchronous_node_count",
                                           "failsafe_mode",
                                           "check_timeline",
                                           "maximum_lag_on_failover",
                                           "maximum_lag_on_syncnode",
                                           "member_slots_ttl",
                                           "max_timelines_history",
                                           "primary_start_timeout",
                                           "primary_stop_timeout",
                                           "primary_race_backoff",
                                           "postgresql.use_pg_rewind",
                                           "postgresql.use_slots",
                                           "postgresql.remove_data_directory_on_rewind_failure",
                                           "postgresql.remove_data_directory_on_diverged_timelines",
                                           PARAMETERS ".NAME",
                                           "slots.NAME.type",
                                           NULL};

static const char *const node_keys[] = {TAGS ".nofailover",    TAGS ".failover_priority",
                                        TAGS ".nosync",        TAGS ".sync_priority",
                                        TAGS ".noloadbalance", TAGS ".nostream",
                                        TAGS ".clonefrom",     TAGS ".replicatefrom",
                                        PARAMETERS ".NAME",    NULL};

/* What follows "`section`." in `key`, or NULL. */
static const char *name_in(const char *section, const char *key) {
    size_t length = strlen(section);
    return g_str_has_prefix(key, section) && key[length] == '.' ? key + length + 1 : NULL;
}

/* A plugin is a library, and so may not be a path. */
static gboolean is_of_slot(const char *key, const json_t *value) {
    if (json_is_null(value))
        return g_regex_match_simple("\\Aslots\\.\\w+\\z", key, 0, 0);
    return g_regex_match_simple("\\Aslots\\.\\w+\\.(type|database|plugin)\\z", key, 0, 0) &&
           json_is_string(value) && text_is_name(json_string_value(value));
}

static gboolean check_local(const char *key, const json_t *value, gboolean of_node,
                            GError **error) {
    if (name_in(PARAMETERS, key))
        return reload_check_parameter(name_in(PARAMETERS, key), error);
    if (g_strv_contains(of_node ? node_keys : cluster_keys, key) ||
        (!of_node && is_of_slot(key, value)))
        return TRUE;
    if (g_strv_contains(of_node ? cluster_keys : node_keys, key))
        return error_set(error, ERROR_INPUT, "%s is a setting of %s 'node'", key,
                         of_node ? "the whole cluster; remove" : "one node; add");
    return error_unknown(error, "setting to reload", key, of_node ? node_keys : cluster_keys);
}

static gboolean check_kube(const char *key, const json_t *value, gboolean of_node, GError **error) {
    return of_node ? error_set(error, ERROR_UNSUPPORTED,
                               "the kind site cannot change one node's settings; use --site local")
                   : check_local(key, value, FALSE, error);
}

/* The dotted settings as a merge patch. A parameter's own name may have dots. */
static json_t *patch_of(json_t *settings) {
    json_t *patch = json_object(), *parameters = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        g_autofree char *text = instance_value_text(value);
        if (name_in(PARAMETERS, key))
            json_object_set_new(parameters, name_in(PARAMETERS, key),
                                json_is_null(value) ? json_null() : json_text(text));
        else
            json_put(patch, key, json_incref(value));
    }
    if (json_object_size(parameters))
        json_put(patch, PARAMETERS, json_incref(parameters));
    json_decref(parameters);
    return patch;
}

gboolean patroni_edit_file(Node *node, json_t *settings, GError **error) {
    g_autofree char *path = g_build_filename(node->dir, "patroni.yml", NULL);
    g_autofree char *old =
        node_exec(node, &(NodeCommand){.argv = STRV("cat", path)}, SECONDS(10), error);
    g_autoptr(Yaml) file = old ? yaml_parse(path, old, strlen(old), error) : NULL;
    if (!file)
        return FALSE;
    g_autoptr(json_t) config = yaml_to_json(file);
    g_autoptr(json_t) patch = patch_of(settings);
    json_merge_patch(config, patch);
    g_autofree char *text = yaml_from_json(config);
    return node_write_file(node, path, text, FALSE, error);
}

static gboolean change(Deployment *deployment, Node *node, json_t *settings, GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    g_autoptr(json_t) patch = patch_of(settings);
    if (node) {
        /* Its tags decide what a whole cluster looks like. */
        json_merge_patch(json_array_get(config->members, patroni_member_index(config, node->name)),
                         patch);
        return patroni_edit_file(node, settings, error) &&
               patroni_tell(deployment, node, "/reload", json_object(), error);
    }
    if (!patroni_patch_config(deployment, patch, error))
        return FALSE;
    deployment->later_timers = patroni_timers(config->dynamic);
    return TRUE;
}

/* Patroni leaves out a tag that is off. */
static gboolean has_tag(const Instance *instance, const char *key, const json_t *value,
                        GError **why_not) {
    g_autoptr(json_t) status = patroni_get(instance, "/patroni", why_not);
    const json_t *live = json_at(status, key);
    gboolean off = json_is_null(value) || json_is_false(value);
    return status && (json_equal(live, value) || (off && !live) ||
                      error_set(why_not, ERROR_FAILED, "Patroni does not show %s as asked", key));
}

/* The store has acknowledged the rest, and its change wakes every member. */
static gboolean is_done(Deployment *deployment, const Instance *instance, json_t *settings,
                        GError **why_not) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        const char *parameter = name_in(PARAMETERS, key);
        if ((parameter && !reload_has_parameter(deployment, instance, parameter, value, why_not)) ||
            (name_in(TAGS, key) && !has_tag(instance, key, value, why_not)))
            return FALSE;
    }
    return TRUE;
}

const Reloading patroni_reloading_local = {check_local, change, is_done};
const Reloading patroni_reloading_kube = {check_kube, change, is_done};

static gboolean members_know_pause(gpointer deployment, GError **why_not) {
    gboolean paused = json_is_true(json_at(patroni_config_of(deployment)->dynamic, "pause"));
    Claims claims;
    if (!claims_get(deployment, &claims, why_not))
        return FALSE;
    for (const Instance *one = claims.instances; one < claims.instances + claims.count; one++) {
        g_autoptr(json_t) status =
            patroni_reaches_store(one->node, &claims) ? patroni_get(one, "/patroni", NULL) : NULL;
        if (status && json_is_true(json_at(status, "pause")) != paused)
            return error_set(why_not, ERROR_FAILED, "%s has not", one->node->name);
    }
    return TRUE;
}

gboolean patroni_set_paused(Deployment *deployment, gboolean paused, GError **error) {
    g_autoptr(json_t) patch = json_pack("{so}", "pause", paused ? json_true() : json_null());
    return patroni_patch_config(deployment, patch, error) &&
           loop_until("the members to learn of it", members_know_pause, deployment, MILLIS(100),
                      patroni_timers(patroni_config_of(deployment)->dynamic).horizon, error);
}
