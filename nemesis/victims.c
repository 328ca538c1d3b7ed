#include "nemesis/victims.h"

#include "common/loop.h"
#include "nemesis/agent/ops.h"

/* Long enough for a kubelet's back-off. */
#define RESTART_TIMEOUT SECONDS(180)

static const char *pattern_of(const Fault *fault, const char *name) {
    const Part *part = deployment_part(fault->deployment, name);
    return part ? part->pattern : NULL;
}

gboolean victims_plan(Fault *fault, Roles *roles, const char *verb, GError **error) {
    Victims *victims = fault->state;
    const Stack *stack = fault->deployment->stack;
    const Node *node = fault->node;
    guint kinds = PROCESS_ALL;
    if (!process_kinds_read(yaml_get(fault->args, "process"), &kinds, error))
        return FALSE;
    victims->kinds = kinds;
    /* PostgreSQL is sure to stay out of action only if nothing is left that could restart it. */
    guint total = PROCESS_POSTGRES | (pattern_of(fault, PART_AGENT) ? PROCESS_AGENT : 0);
    if (kinds == PROCESS_ALL || ((kinds & total) == total && !fault->deployment->site->kind->power))
        fault->whole = TRUE;
    if (kinds == PROCESS_ALL) {
        g_string_printf(fault->text, "%s %s", verb, node->name);
        return TRUE;
    }
    if ((kinds & PROCESS_AGENT) && !pattern_of(fault, PART_AGENT))
        return fault_refuse(fault, error, "the %s stack has no HA agent", stack->name);
    if ((kinds & PROCESS_STORE) && !pattern_of(fault, PART_STORE))
        return fault_refuse(fault, error, "this %s cluster has no control store", stack->name);
    if ((kinds & PROCESS_STORE) && !node->control && !roles->guessed)
        return fault_refuse(fault, error, "%s has no control store; try 'control'", node->name);
    g_autofree char *what = process_kinds_text(kinds);
    g_string_printf(fault->text, "%s %s on %s", verb, what, node->name);
    json_object_set_new(fault->details, "process", json_string(what));
    return TRUE;
}

json_t *victims_wanted(const Fault *fault, guint kinds) {
    return json_pack("{s:i, s:i, s:s*, s:s*}", "fault", fault->number, "kinds", (int)kinds, "agent",
                     pattern_of(fault, PART_AGENT), "store",
                     fault->node->control ? pattern_of(fault, PART_STORE) : NULL);
}

gboolean victims_act(Fault *fault, const char *action, guint kinds, Census *census,
                     GError **error) {

    json_t *args = victims_wanted(fault, kinds);
    json_object_set_new(args, "action", json_string(action));
    g_autoptr(json_t) result = node_call(fault->node, "signal", args, FAULT_CALL_TIMEOUT, error);
    *census = (Census){(int)arg_int(result, "count"), (int)arg_int(result, "alive"),
                       (int)arg_int(result, "frozen"), (int)arg_int(result, "held"),
                       (guint)arg_int(result, "kinds")};
    return result != NULL;
}

typedef struct {
    Fault *fault;
    gboolean (*settled)(const Census *census);
} Awaited;

static gboolean has_settled(gpointer data, GError **why_not) {
    Awaited *awaited = data;
    Census census;
    return victims_act(awaited->fault, "count", 0, &census, why_not) &&
           (awaited->settled(&census) ||
            error_set(why_not, ERROR_FAILED, "%d are there, %d of them frozen", census.alive,
                      census.frozen));
}

gboolean victims_await(Fault *fault, const char *what, gboolean (*settled)(const Census *census),
                       Micros timeout, GError **error) {
    Awaited awaited = {fault, settled};
    return loop_until(what, has_settled, &awaited, MILLIS(25), timeout, error);
}

gboolean victims_gone(const Census *census) {
    return census->alive == 0;
}

gboolean victims_found(const Fault *fault, GError **error) {
    const Victims *victims = fault->state;
    guint missing = victims->kinds;
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        missing &= other != fault && other->node == fault->node ? ~other->ended : ~0U;
    }
    return victims->hit.count || !missing ||
           error_set(error, ERROR_FAILED, "no such process runs on %s", fault->node->name);
}

static guint kept_down(const Fault *fault) {
    NodeHarm harm = nemesis_harm_to(fault->nemesis, fault->node);
    return harm.ended | harm.frozen;
}

/* What it ended, and no other fault keeps down. */
static guint freed_kinds(const Fault *fault) {
    return fault->ended & ~kept_down(fault);
}

gboolean victims_revive_services(Fault *fault, GError **error) {
    static const struct {
        guint kind;
        const char *part;
    } parts[] = {{PROCESS_STORE, PART_STORE},
                 {PROCESS_POSTMASTER, PART_POSTGRES},
                 {PROCESS_AGENT, PART_AGENT},
                 {PROCESS_ROUTER, PART_ROUTER}};
    guint down = kept_down(fault);
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        Fault *other = fault->nemesis->active->pdata[i];
        other->defers_revival |= other->node == fault->node;
    }
    if (!down)
        return node_revive(fault->node, NULL, error);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!(down & parts[i].kind) && !node_revive(fault->node, parts[i].part, error))
            return FALSE;
    return TRUE;
}

gboolean victims_revive(Fault *fault, GError **error) {
    Site *site = fault->deployment->site;
    if (nemesis_harm_to(fault->nemesis, fault->node).off)
        return TRUE;
    if (fault->off)
        return site->kind->power(site, fault->node, TRUE, error);
    return victims_revive_services(fault, error);
}

/* Whether an HA agent starts PostgreSQL again is for the verdict to say, not for a probe. */
static guint due_kinds(const Fault *fault) {
    guint due = PROCESS_AGENT | PROCESS_STORE | PROCESS_ROUTER;
    if (!pattern_of(fault, PART_AGENT))
        due |= PROCESS_POSTMASTER;
    /* Nor is it certain which pods come back to a node. */
    if (fault->off)
        due = PROCESS_STORE;
    return due & freed_kinds(fault) & ((const Victims *)fault->state)->hit.kinds;
}

/* It tries again, since the agent may not yet have seen a service end when the heal came. */
static gboolean runs_again(gpointer data, GError **why_not) {
    Fault *fault = data;
    Census census;
    if (!victims_act(fault, "find", due_kinds(fault), &census, why_not))
        return FALSE;
    g_autofree char *missing = process_kinds_text(due_kinds(fault) & ~census.kinds);
    return !*missing || (victims_revive_services(fault, why_not) &&
                         error_set(why_not, ERROR_FAILED, "there is no %s", missing));
}

static gboolean probe_revived(Fault *fault, GString *seen, GError **error) {
    g_autofree char *due = process_kinds_text(due_kinds(fault));
    if (*due)
        g_string_printf(seen, "running again: %s", due);
    else
        g_string_assign(seen, freed_kinds(fault) ? "starting it again is left to the stack"
                                                 : "another fault still keeps it down");
    return loop_until("it to run again", runs_again, fault, MILLIS(100), RESTART_TIMEOUT, error);
}

gboolean victims_probe_ended(Fault *fault, gboolean applied, GString *seen, GError **error) {
    const Victims *victims = fault->state;
    if (!applied)
        return probe_revived(fault, seen, error);

    g_string_printf(seen, "%d processes ended", victims->hit.count);
    return (fault->off || victims_found(fault, error)) &&
           victims_await(fault, "the processes to end", victims_gone, SECONDS(20), error);
}
