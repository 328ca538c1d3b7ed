#include "nemesis/trigger.h"

#include <math.h>

#include "common/loop.h"
#include "common/pq.h"
#include "common/progress.h"
#include "nemesis/agent/ops.h"
#include "nemesis/operation.h"
#include "nemesis/query.h"
#include "nemesis/roles.h"

#define ROLE_SQL "SELECT CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END"

typedef enum { ON_LOG, ON_ROLE, ON_KEY, ON_SQL, TRIGGER_KINDS } TriggerKind;

static const struct {
    const char *name;
    const char *const *keys;
} kinds[TRIGGER_KINDS] = {
    [ON_LOG] = {"log", STRV("log", "node", "at_most", "optional")},
    [ON_ROLE] = {"role", STRV("role", "node", "at_most", "optional")},
    [ON_KEY] = {"key", STRV("key", "matches", "at_most", "optional")},
    [ON_SQL] = {"run", STRV("run", "node", "as", "database", "at_most", "optional")},
};

typedef struct {
    TriggerKind kind;
    const char *subject; /* the pattern, role, key or statement */
    GRegex *pattern;     /* of `log` or `matches`; else NULL */
    Query query;
    GPtrArray *nodes;
    Micros at_most;
    gboolean optional;
    char *text;
} Trigger;

static void trigger_clear(Trigger *trigger) {
    g_clear_pointer(&trigger->pattern, g_regex_unref);
    g_clear_pointer(&trigger->nodes, g_ptr_array_unref);
    g_free(trigger->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trigger, trigger_clear)

struct Firing {
    Node *node;
    GPtrArray *held; /* Node */
    char *text, *seen;
    Micros moment, stopped;
};

void firing_free(Firing *firing) {
    g_ptr_array_unref(firing->held);
    g_free(firing->text);
    g_free(firing->seen);
    g_free(firing);
}

static gboolean read_kind(const Yaml *args, Trigger *trigger, GError **error) {
    trigger->kind = 0;
    while (trigger->kind < TRIGGER_KINDS && !yaml_get(args, kinds[trigger->kind].name))
        trigger->kind++;
    if (trigger->kind == TRIGGER_KINDS) {
        yaml_error(args, error, "'when' needs one of log, role, key and run");
        return error_hint(error, "as in 'when: {log: promoted self}'");
    }
    const Yaml *subject = yaml_get(args, kinds[trigger->kind].name);
    return yaml_check_keys(args, kinds[trigger->kind].keys, error) &&
           yaml_text(subject, &trigger->subject, error) &&
           (*trigger->subject || yaml_error(subject, error, "this cannot be empty"));
}

static gboolean read_pattern(const Yaml *node, Trigger *trigger, GError **error) {
    const char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (!yaml_text(node, &text, error))
        return FALSE;
    trigger->pattern = text ? g_regex_new(text, G_REGEX_RAW, 0, &problem) : NULL;
    return !problem ||
           yaml_error(node, error, "this is no regular expression: %s", problem->message);
}

static gboolean refuse(const Yaml *args, GError **error, const char *why) {
    error_set(error, ERROR_UNSUPPORTED, "'when' cannot be done here: %s", why);
    return yaml_locate(args, error);
}

static gboolean read_condition(Deployment *deployment, const Yaml *args, Trigger *trigger,
                               GError **error) {
    int role = 0;
    switch (trigger->kind) {
    case ON_LOG:
        trigger->text = g_strdup_printf("a log line that matches \"%.200s\"", trigger->subject);
        return read_pattern(yaml_get(args, "log"), trigger, error);
    case ON_ROLE:
        trigger->text = g_strdup_printf("a change of role to %.20s", trigger->subject);
        return yaml_choice(yaml_get(args, "role"), "role", instance_role_names, &role, error);
    case ON_KEY:
        trigger->text = g_strdup_printf("a change of the key %.200s", trigger->subject);
        return (deployment->stack->await_key ||
                refuse(args, error, "this stack has no keys to watch")) &&
               read_pattern(yaml_get(args, "matches"), trigger, error);
    default:
        trigger->text = g_strdup_printf("the SQL of line %d", args->line);
        return query_read(deployment, args, &trigger->query, error);
    }
}

static gboolean read_trigger(Roles *roles, const Yaml *args, Trigger *trigger, GError **error) {
    Deployment *deployment = roles->nemesis->deployment;
    const Yaml *limit = yaml_get(args, "at_most"), *words = yaml_get(args, "node");
    if (!read_kind(args, trigger, error) || !read_condition(deployment, args, trigger, error) ||
        !yaml_bool(yaml_get(args, "optional"), &trigger->optional, error) ||
        (limit && g_strcmp0(limit->text, "horizon") != 0 &&
         !yaml_duration(limit, &trigger->at_most, error)))
        return FALSE;
    trigger->nodes = !words                    ? site_databases(deployment->site)
                     : trigger->kind == ON_LOG ? roles_resolve(roles, words, error)
                                               : operation_instances(roles, words, error);
    return trigger->nodes != NULL;
}

static void label(json_t *labels, const Node *node) {
    json_object_set_new(labels, TRIGGER_NODE, json_pack("[s]", node->name));
}

gboolean trigger_check(Nemesis *nemesis, const Yaml *args, GError **error) {
    g_auto(Trigger) trigger = {0};
    g_autoptr(GPtrArray) databases = site_databases(nemesis->deployment->site);
    gboolean ok =
        read_trigger(&(Roles){.nemesis = nemesis, .checking = TRUE}, args, &trigger, error);
    /* Also after a bad trigger, which the next step's error would only echo. */
    label(nemesis->guessed_labels, (ok ? trigger.nodes : databases)->pdata[0]);
    return ok && (nemesis->deployment->site->kind->own_programs ||
                  refuse(args, error, "it needs --site local"));
}

/* What the node's agent is to watch for. */
static json_t *order_for(const Deployment *deployment, const Trigger *trigger, const Node *node) {
    if (trigger->kind == ON_LOG)
        return json_pack("{s:s}", "log", trigger->subject);
    gboolean is_role = trigger->kind == ON_ROLE;
    g_autofree char *account =
        is_role ? g_strdup(deployment->admin) : query_account(deployment, &trigger->query);
    g_autofree char *conninfo = deployment_conninfo(account, node->address);
    g_autofree char *sql = is_role ? g_strdup(ROLE_SQL) : query_read_only(&trigger->query);
    return json_pack("{s:s, s:s, s:s, s:s*}", "conninfo", conninfo, "sql", sql, "wanted",
                     is_role ? trigger->subject : "t", "unanswered",
                     is_role ? instance_role_names[ROLE_DOWN] : NULL);
}

/* Disarms the nodes and lets their programs go on. `why_not` gets what they last saw. */
static gboolean disarm(const GPtrArray *nodes, const Node *except, GString *why_not,
                       GError **error) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++)
        g_ptr_array_add(calls, nodes->pdata[i] == except
                                   ? NULL
                                   : node_begin(nodes->pdata[i], "trigger_release", NULL));
    gboolean ok = TRUE;
    for (guint i = 0; i < calls->len; i++) {
        if (!calls->pdata[i])
            continue;
        g_autoptr(json_t) result =
            call_finish(calls->pdata[i], FAULT_CALL_TIMEOUT, ok ? error : NULL);
        ok &= result != NULL;
        if (why_not && json_text_at(result, "last"))
            g_string_append_printf(why_not, "%s%s last said: %.200s", why_not->len ? "; " : "",
                                   ((Node *)nodes->pdata[i])->name, json_text_at(result, "last"));
    }
    return ok;
}

typedef struct {
    Firing *firing;
    GError *failure;
    gboolean over;
} Race;

typedef struct {
    Race *race;
    Node *node;
    Call *call;
} Armed;

static void on_fired(json_t *result, const GError *error, gpointer data) {
    Armed *armed = data;
    Race *race = armed->race;
    armed->call = NULL;
    if (race->over)
        return;
    race->over = TRUE;
    if (!result) {
        race->failure = g_error_copy(error);
        return;
    }
    race->firing->node = armed->node;
    race->firing->seen = g_strdup(json_text_at(result, "seen"));
    race->firing->moment = arg_int(result, "began");
    race->firing->stopped = arg_int(result, "ended");
    g_ptr_array_add(race->firing->held, armed->node);
}

static gboolean await_on_nodes(const Deployment *deployment, const Trigger *trigger, Firing *firing,
                               GString *why_not, GError **error) {
    const GPtrArray *nodes = trigger->nodes;
    g_autofree Armed *armed = g_new(Armed, nodes->len);
    Race race = {.firing = firing};
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        armed[i] =
            (Armed){&race, node, node_begin(node, "trigger", order_for(deployment, trigger, node))};
        call_then(armed[i].call, trigger->at_most + FAULT_CALL_TIMEOUT, on_fired, &armed[i]);
    }
    loop_wait(&race.over, trigger->at_most, NULL);
    for (guint i = 0; i < nodes->len; i++)
        g_clear_pointer(&armed[i].call, call_forget);
    gboolean ok = disarm(nodes, firing->node, why_not, race.failure ? NULL : error);
    if (race.failure)
        g_propagate_error(error, race.failure);
    return ok && !race.failure;
}

/* Any instance's agent may be the key's writer, so all are held. */
static gboolean await_key(Deployment *deployment, const Trigger *trigger, Firing *firing,
                          GString *why_not, GError **error) {
    g_autoptr(GError) miss = NULL;
    firing->seen = deployment->stack->await_key(deployment, trigger->subject, trigger->pattern,
                                                trigger->at_most, &firing->moment, &miss);
    if (!firing->seen) {
        g_string_assign(why_not, miss->message);
        return TRUE;
    }
    const ClaimsMemory *memory = claims_memory(deployment);
    firing->node = site_node(deployment->site, firing->seen)
                       ?: (memory && memory->primary ? memory->primary : trigger->nodes->pdata[0]);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < trigger->nodes->len; i++) {
        g_ptr_array_add(calls, node_begin(trigger->nodes->pdata[i], "trigger", NULL));
        g_ptr_array_add(firing->held, trigger->nodes->pdata[i]);
    }
    gboolean ok = TRUE;
    for (guint i = 0; i < calls->len; i++) {
        g_autoptr(json_t) result =
            call_finish(calls->pdata[i], FAULT_CALL_TIMEOUT, ok ? error : NULL);
        ok &= result != NULL;
        firing->stopped = MAX(firing->stopped, arg_int(result, "ended"));
    }
    return ok;
}

static gboolean note_miss(Nemesis *nemesis, const Yaml *args, const Trigger *trigger,
                          const GString *why_not, GError **error) {
    nemesis->record(
        &(Event){.kind = EVENT_WAIT_MISSED, .missed = {trigger->text, trigger->at_most}},
        nemesis->record_data);
    label(nemesis->labels, trigger->nodes->pdata[0]);
    g_autofree char *text = g_strdup_printf("the trigger never fired: it waited %g s for %s%s%s",
                                            IN_SECONDS(trigger->at_most), trigger->text,
                                            why_not->len ? "; " : "", why_not->str);
    if (!trigger->optional)
        return error_set(error, ERROR_TIMEOUT, "%s:%d: %s", args->file, args->line, text);
    progress_say("    %s; going on", text);
    return TRUE;
}

gboolean trigger_await(Nemesis *nemesis, const Yaml *args, Micros horizon, GError **error) {
    g_auto(Trigger) trigger = {.at_most = horizon};
    if (!trigger_release(nemesis, error) ||
        !read_trigger(&(Roles){.nemesis = nemesis, .records = TRUE}, args, &trigger, error))
        return FALSE;
    Firing *firing = g_new(Firing, 1);
    *firing = (Firing){.held = g_ptr_array_new(), .text = g_strdup(trigger.text)};
    g_autoptr(GString) why_not = g_string_new(NULL);
    gboolean ok = trigger.kind == ON_KEY
                      ? await_key(nemesis->deployment, &trigger, firing, why_not, error)
                      : await_on_nodes(nemesis->deployment, &trigger, firing, why_not, error);
    if (firing->node) {
        nemesis->firing = firing;
        label(nemesis->labels, firing->node);
        return ok;
    }
    firing_free(firing);
    return ok && loop_sleep(0, error) && note_miss(nemesis, args, &trigger, why_not, error);
}

static double in_ms(Micros length) {
    return round((double)length / 100) / 10;
}

gboolean trigger_release(Nemesis *nemesis, GError **error) {
    Firing *firing = g_steal_pointer(&nemesis->firing);
    if (!firing)
        return TRUE;
    Event event = {.kind = EVENT_TRIGGER,
                   .time = firing->moment,
                   .node = firing->node->name,
                   .trigger = {firing->text, firing->seen, in_ms(firing->stopped - firing->moment),
                               in_ms(clock_now() - firing->stopped)}};
    gboolean ok = disarm(firing->held, NULL, NULL, error);
    nemesis->record(&event, nemesis->record_data);
    progress_say("    it fired on %s, which stood still %.1f ms later, for %.1f ms", event.node,
                 event.trigger.delay_ms, event.trigger.held_ms);
    firing_free(firing);
    return ok;
}
