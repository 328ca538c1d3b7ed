#include "stacks/patroni/config.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/patroni/archive.h"
#include "stacks/patroni/files.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/watchdog.h"

#define PARAMETERS "postgresql.parameters"

/* In the first stage a number may still be quoted. */
static int number_at(const json_t *values, const char *key, int otherwise) {
    const json_t *value = json_at(values, key);
    gint64 number = json_is_string(value)    ? g_ascii_strtoll(json_string_value(value), NULL, 10)
                    : json_is_integer(value) ? json_integer_value(value)
                                             : otherwise;
    return (int)CLAMP(number, 0, G_MAXINT / 2);
}

gboolean patroni_is_on(const json_t *value) {
    return json_is_true(value) || json_integer_value(value) == 1 ||
           g_regex_match_simple("^(on|true|yes|1)$", json_string_value(value) ?: "",
                                G_REGEX_CASELESS, 0);
}

gboolean patroni_is_release(const char *text) {
    return g_regex_match_simple("\\A\\d+(\\.\\d+){2}\\z", text, 0, 0);
}

gboolean patroni_is_quorum(const json_t *dynamic) {
    return g_ascii_strcasecmp(json_text_at(dynamic, "synchronous_mode") ?: "", "quorum") == 0;
}

int patroni_synchronous_count(const json_t *dynamic) {
    gboolean on = patroni_is_quorum(dynamic) || patroni_is_on(json_at(dynamic, "synchronous_mode"));
    int least = patroni_is_on(json_at(dynamic, "synchronous_mode_strict"));
    return on ? MAX(number_at(dynamic, "synchronous_node_count", 1), least) : 0;
}

int patroni_logical_slots(const PatroniConfig *config) {
    const json_t *dynamic = config->dynamic;
    const json_t *uses_slots = json_at(dynamic, "postgresql.use_slots");
    if ((uses_slots && !patroni_is_on(uses_slots)) ||
        g_ascii_strcasecmp(json_text_at(dynamic, PARAMETERS ".wal_level") ?: "", "logical") != 0)
        return 0;
    json_t *slots = json_at(dynamic, "permanent_replication_slots") ?: json_at(dynamic, "permanent_slots") ?: json_at(dynamic, "slots");
    int count = 0;
    const char *name = NULL;
    json_t *slot = NULL;
    json_object_foreach (slots, name, slot)
        count += json_at(slot, "plugin") && json_at(slot, "database") &&
                 g_regex_match_simple("^[a-z0-9_]{1,63}$", name, 0, 0) &&
                 g_str_equal(json_text_at(slot, "type") ?: "logical", "logical") &&
                 g_str_equal(json_text_at(slot, "cluster_type") ?: "primary", "primary");
    return count;
}

Timers patroni_timers(const json_t *dynamic) {
    /* The lock outlives the cut by at most ttl, and a standby acts on that within one loop. While
     * the old leader still writes, each standby can see the other ahead, which costs one loop more.
     * However short the loop, the store may expire the lock a tick late, and the election waits 2 s
     * for each answer that does not come. When a fault ends, the next loop may still meet a dead
     * connection to the store, and it gives up on that after retry_timeout. */
    Micros loop = SECONDS(number_at(dynamic, "loop_wait", 10));
    Micros horizon = SECONDS(number_at(dynamic, "ttl", 30)) + MAX(2 * loop, SECONDS(8));
    return (Timers){.horizon = horizon,
                    .loop = loop,
                    .settle = loop + SECONDS(number_at(dynamic, "retry_timeout", 10)),
                    .recovery = MAX(2 * horizon, SECONDS(120))};
}

static const char tag[] = "PatroniConfig";

PatroniConfig *patroni_config_of(const Deployment *deployment) {
    PatroniConfig *config = deployment->state;
    g_assert(config && config->tag == tag);
    return config;
}

json_t *patroni_member_has(const PatroniConfig *config, int member, const char *key) {
    json_t *value = json_at(json_array_get(config->members, member), key);
    return json_is_null(value) ? NULL : value;
}

gboolean patroni_config_read(Deployment *deployment, PatroniConfig *config, GError **error) {
    config->tag = tag;
    gboolean ok = patroni_files_read(deployment, config, error);
    patroni_archive_find(config);
    return ok;
}

static void check_watchdogs(Deployment *deployment, GError **problems) {
    const PatroniConfig *config = patroni_config_of(deployment);
    for (int i = 0; i < config->instances; i++) {
        const json_t *section = patroni_member_has(config, i, "watchdog");
        GError *problem = NULL;
        patroni_watchdog_check(deployment, section, config->dynamic, &problem);
        error_collect(problems, &problem);
        gboolean is_news =
            i == 0 || (section != patroni_member_has(config, 0, "watchdog") &&
                       !json_equal(section, patroni_member_has(config, 0, "watchdog")));
        if (config->sources[i] && is_news)
            patroni_watchdog_note(deployment, section);
    }
}

void patroni_config_check(Deployment *deployment, GError **problems) {
    const PatroniConfig *config = patroni_config_of(deployment);
    int leader = patroni_first_leader(config);
    GError *problem = NULL;
    if (leader < 0) {
        yaml_error(patroni_place_of(deployment, 0, "tags"), &problem,
                   "the tags of every node forbid it to lead");
        error_hint(&problem, "set a tag on one node, as in nodes.n3.tags.nofailover");
    } else if (patroni_is_on(json_at(config->dynamic, "synchronous_mode_strict")) &&
               patroni_synchronous_count(config->dynamic) &&
               !patroni_synchronous(config, leader).needed) {
        yaml_error(patroni_place_of(deployment, -1, "synchronous_mode_strict"), &problem,
                   "no standby can be synchronous, so no commit would end");
        error_hint(&problem, "raise 'instances', or take nosync and replicatefrom off a standby");
    }
    error_collect(problems, &problem);
    check_watchdogs(deployment, problems);
}

void patroni_config_clear(PatroniConfig *config) {
    json_decref(config->dynamic);
    json_decref(config->members);
    json_decref(config->parameters);
    json_decref(config->store.settings);
    json_decref(config->common_tags);
    g_free(config->version);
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
    return TRUE;
}

gboolean patroni_config_is_live(const PatroniConfig *config, const json_t *live, GError **error) {
    const char *key = NULL;
    json_t *asked = NULL;
    json_object_foreach (config->dynamic, key, asked)
        if (!json_is_object(asked) && !json_equal(asked, json_object_get(live, key)))
            return error_set(error, ERROR_INPUT, "Patroni's live %s is not the one asked for", key);
    return TRUE;
}
