#include "stacks/patroni/state.h"

#include "common/error.h"
#include "stacks/patroni/members.h"

json_t *patroni_key_parsed(const json_t *keys, const char *key) {
    const char *text = json_string_value(json_object_get(keys, key));
    return text ? json_loads(text, 0, NULL) : NULL;
}

static char **synchronous_members(const json_t *sync) {
    return g_strsplit(json_text_at(sync, "sync_standby") ?: "", ",", -1);
}

void patroni_read_roles(const json_t *keys, const json_t *names, Claims *claims) {
    g_autoptr(json_t) sync = patroni_key_parsed(keys, "sync");
    g_auto(GStrv) synchronous = synchronous_members(sync);
    for (int i = 0; i < claims->count; i++) {
        Instance *instance = &claims->instances[i];
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            continue;
        instance->primary = g_strcmp0(json_text_at(keys, "leader"), name) == 0;
        instance->synchronous = g_strv_contains((const char *const *)synchronous, name);
        if (instance->primary)
            claims->primary = instance->node;
    }
}

gboolean patroni_has_recorded(const PatroniConfig *config, const json_t *keys, const json_t *names,
                              GError **why_not) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        g_autofree char *key =
            g_strconcat("members/", json_string_value(json_array_get(names, i)), NULL);
        g_autoptr(json_t) member = patroni_key_parsed(keys, key);
        if (g_strcmp0(json_text_at(member, "state"), "running") != 0)
            return error_set(why_not, ERROR_FAILED, "the store does not list n%zu as running",
                             i + 1);
    }
    g_autoptr(json_t) failsafe = patroni_key_parsed(keys, "failsafe");
    if (json_is_true(json_at(config->dynamic, "failsafe_mode")) &&
        json_object_size(failsafe) < json_array_size(names))
        return error_set(why_not, ERROR_FAILED, "the store's failsafe key lacks a member");
    PatroniSynchronous due = patroni_synchronous(config, patroni_first_leader(config));
    g_autoptr(json_t) sync = patroni_key_parsed(keys, "sync");
    g_auto(GStrv) listed = synchronous_members(sync);
    int voters = (int)g_strv_length(listed);
    return (voters == due.listed &&
            (!patroni_is_quorum(config->dynamic) ||
             json_integer_value(json_at(sync, "quorum")) == voters - due.needed)) ||
           error_set(why_not, ERROR_FAILED, "the store's synchronous state has not settled");
}
