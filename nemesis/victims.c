#include "nemesis/victims.h"

#include "common/loop.h"
#include "nemesis/agent/ops.h"
#include "nemesis/roles.h"

/* Long enough for a kubelet's back-off. */
#define RESTART_TIMEOUT SECONDS(180)

static const char *pattern_of(const Fault *fault, const char *name) {
    const Part *part = deployment_part(fault->deployment, name);
    return part ? part->pattern : NULL;
}

gboolean victims_plan(Fault *fault, Victims *victims, Roles *roles, const char *verb,
                      GError **error) {
    g_assert(fault->node);
    fault->victims = victims;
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
    if (kinds == PROCESS_STORE)
        fault->traits |= TRAIT_ON_STORE;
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

static guint kept_down(const Fault *fault) {
    NodeHarm harm = nemesis_harm_to(fault->nemesis, fault->node);
    return harm.ended | harm.frozen;
}

static json_t *held_parts(const Fault *fault) {
    static const struct {
        guint kind;
        const char *part;
    } parts[] = {{PROCESS_STORE, PART_STORE},
                 {PROCESS_POSTMASTER, PART_POSTGRES},
                 {PROCESS_AGENT, PART_AGENT},
                 {PROCESS_ROUTER, PART_ROUTER}};
    json_t *held = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (kept_down(fault) & parts[i].kind)
            json_array_append_new(held, json_string(parts[i].part));
    return held;
}

static json_t *active_faults(const Nemesis *nemesis) {
    json_t *numbers = json_array();
    for (guint i = 0; i < nemesis->active->len; i++)
        json_array_append_new(numbers, json_integer(((Fault *)nemesis->active->pdata[i])->number));
    return numbers;
}

gboolean victims_act(Fault *fault, const char *action, guint kinds, Census *census,
                     GError **error) {
    g_assert(fault->node && fault->number);
    json_t *args = victims_wanted(fault, kinds);
    json_object_set_new(args, "action", json_string(action));
    json_object_set_new(args, "whole_node", json_boolean(fault->ended == PROCESS_ALL));
    json_object_set_new(args, "held_parts", held_parts(fault));
    json_object_set_new(args, "active_faults", active_faults(fault->nemesis));
    g_autoptr(json_t) result = node_call(fault->node, "signal", args, FAULT_CALL_TIMEOUT, error);
    fault_struck_on_node(fault, result);
    *census = (Census){.count = (int)arg_int(result, "count"),
                       .alive = (int)arg_int(result, "alive"),
                       .frozen = (int)arg_int(result, "frozen"),
                       .held = (int)arg_int(result, "held"),
                       .kinds = (guint)arg_int(result, "kinds"),
                       .relapsed = json_is_true(json_at(result, "relapsed"))};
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

gboolean victims_found(Fault *fault, GString *seen, GError **error) {
    const Victims *victims = fault->victims;
    guint missing = victims->kinds;
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        missing &= other != fault && other->node == fault->node ? ~other->ended : ~0U;
    }
    if (victims->hit.count || !missing)
        return TRUE;
    if (fault->nemesis->allows_misses)
        return fault_unmeasured(fault, seen, "no such process was running");
    return error_set(error, ERROR_FAILED, "no such process runs on %s", fault->node->name);
}

/* What it ended, and no other fault keeps down. */
static guint freed_kinds(const Fault *fault) {
    return fault->ended & ~kept_down(fault);
}

static gboolean release(Fault *fault, GError **error) {
    Site *site = fault->deployment->site;
    Census census;
    if (fault->off)
        return site->kind->power(site, fault->node, TRUE, error);
    return victims_act(fault, "count", 0, &census, error);
}

gboolean victims_revive(Fault *fault, GError **error) {
    NodeHarm harm = nemesis_harm_to(fault->nemesis, fault->node);
    /* The heal of that other fault will tell the agent, which may not answer now. */
    if (harm.off || (harm.frozen == PROCESS_ALL && !fault->off))
        return TRUE;
    Micros began = clock_now();
    gboolean ok = release(fault, error);
    fault_struck(fault, began, clock_now());
    return ok;
}

/* Whether an HA agent starts PostgreSQL again is for the verdict to say, not for a probe. */
static guint due_kinds(const Fault *fault) {
    guint due = PROCESS_AGENT | PROCESS_STORE | PROCESS_ROUTER | PROCESS_REPOSITORY;
    if (!pattern_of(fault, PART_AGENT))
        due |= PROCESS_POSTMASTER;
    /* Nor is it certain which pods come back to a node. */
    if (fault->off)
        due = PROCESS_STORE;
    return due & freed_kinds(fault) & fault->victims->hit.kinds;
}

/* A program that was started and then ended by itself is the stack's matter. */
static gboolean runs_again(gpointer data, GError **why_not) {
    Fault *fault = data;
    Census census;
    if (!victims_act(fault, "find", due_kinds(fault), &census, why_not))
        return FALSE;
    fault->victims->hit.relapsed = census.relapsed;
    g_autofree char *missing = process_kinds_text(due_kinds(fault) & ~census.kinds);
    if (*missing && !census.relapsed)
        return error_set(why_not, ERROR_FAILED, "there is no %s", missing);
    return TRUE;
}

static gboolean probe_revived(Fault *fault, GString *seen, GError **error) {
    g_autofree char *due = process_kinds_text(due_kinds(fault));
    if (*due)
        g_string_printf(seen, "running again: %s", due);
    else
        g_string_assign(seen, freed_kinds(fault) ? "starting it again is left to the stack"
                                                 : "another fault still keeps it down");
    if (!*due)
        return TRUE;
    if (!loop_until("it to run again", runs_again, fault, MILLIS(100), RESTART_TIMEOUT, error))
        return FALSE;
    if (fault->victims->hit.relapsed)
        g_string_assign(seen, "started again; a program there has since ended by itself");
    return TRUE;
}

static gboolean has_no_orphans(gpointer fault, GError **why_not) {
    Census census;
    return victims_act(fault, "find", PROCESS_POSTGRES, &census, why_not) &&
           (!census.alive || (census.kinds & PROCESS_POSTMASTER));
}

gboolean victims_probe_ended(Fault *fault, gboolean applied, GString *seen, GError **error) {
    g_assert(fault->victims && fault->ended);
    if (!applied)
        return probe_revived(fault, seen, error);
    g_string_printf(seen, "%d processes ended", fault->victims->hit.count);
    if ((!fault->off && !victims_found(fault, seen, error)) ||
        !victims_await(fault, "the processes to end", victims_gone, SECONDS(20), error))
        return FALSE;
    /* No postmaster can start until the children of the last one have noticed its death, and a heal
     * starts it only once. */
    if ((fault->ended & PROCESS_POSTGRES) == PROCESS_POSTMASTER)
        loop_until("its children to end", has_no_orphans, fault, MILLIS(25), SECONDS(5), NULL);
    return TRUE;
}
