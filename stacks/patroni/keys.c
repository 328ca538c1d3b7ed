/* Waiting for a key of the control store to change. */
#include "common/error.h"
#include "common/loop.h"
#include "stacks/patroni/local.h"

/* A member that has lost its quorum ends no watch, so each is short. */
#define WATCH SECONDS(1)
#define BETWEEN_TRIES MILLIS(10)

static char *miss(const json_t *values, const char *key, GError **error) {
    g_autoptr(GString) keys = g_string_new(NULL);
    for (void *at = json_object_iter((json_t *)values); at;
         at = json_object_iter_next((json_t *)values, at))
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", json_object_iter_key(at));
    if (!values)
        error_set(error, ERROR_TIMEOUT, "the control store never answered");
    else if (json_object_get(values, key))
        error_set(error, ERROR_TIMEOUT, "it is %.200s",
                  json_string_value(json_object_get(values, key)));
    else
        error_set(error, ERROR_TIMEOUT, "the control store has only %s", keys->str);
    return NULL;
}

static const char *value_of(const json_t *values, const char *key) {
    return json_string_value(json_object_get(values, key)) ?: "";
}

char *patroni_await_key(Deployment *deployment, const char *key, const GRegex *wanted,
                        Micros timeout, Micros *moment, GError **error) {
    const Store *store = patroni_lab_of(deployment)->store;
    g_autoptr(GPtrArray) members = site_controls(deployment->site);
    g_autoptr(json_t) known = NULL;
    gint64 revision = -1;
    guint turn = 0;
    *moment = clock_now();
    for (Micros end = *moment + timeout; clock_now() < end && !loop_interrupted();) {
        Node *member = members->pdata[turn % members->len];
        g_autoptr(json_t) reply = call_finish(store->begin_read(member), 2 * POLL_TIMEOUT, NULL);
        if (!reply) {
            turn++;
            loop_sleep(CLOCK_BEAT, NULL);
            continue;
        }
        g_autoptr(json_t) before = g_steal_pointer(&known);
        known = store->values(reply);
        const char *value = value_of(known, key);
        if (before && !g_str_equal(value, value_of(before, key)) &&
            (!wanted || g_regex_match(wanted, value, 0, NULL)))
            return g_strdup(value);
        Micros began = clock_now();
        json_decref(call_finish(store->begin_watch(member, reply, WATCH), 2 * WATCH, NULL));
        *moment = clock_now();
        if (store->revision(reply) == revision && *moment - began < BETWEEN_TRIES)
            loop_sleep(BETWEEN_TRIES, NULL);
        revision = store->revision(reply);
    }
    return miss(known, key, error);
}
