/* `kill` and `stop`: processes end, at once or after being asked to. */
#include "nemesis/victims.h"

typedef struct {
    Victims victims;
    Micros grace;
} Termination;

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    Termination *ending = fault->state;
    ending->grace = SECONDS(30);
    if (!victims_plan(fault, &ending->victims, roles, fault->kind->name, error))
        return FALSE;
    fault->ended = ending->victims.kinds;
    return yaml_duration(yaml_get(fault->args, "grace"), &ending->grace, error);
}

static gboolean site_switches_off(const Fault *fault) {
    return fault->ended == PROCESS_ALL && fault->deployment->site->kind->power;
}

static gboolean switch_off(Fault *fault, GError **error) {
    Site *site = fault->deployment->site;
    NodeHarm harm = nemesis_harm_to(fault->nemesis, fault->node);
    if (harm.frozen == PROCESS_ALL)
        return error_set(error, ERROR_FAILED, "on this site, heal the node's pause first");
    fault->off = TRUE;
    Micros began = clock_now();
    gboolean ok = harm.off || site->kind->power(site, fault->node, FALSE, error);
    fault_struck(fault, began, clock_now());
    return ok;
}

static gboolean site_holds_store(const Fault *fault) {
    return fault->deployment->site->kind->hold_store && fault->node->control &&
           fault->ended != PROCESS_ALL && (fault->ended & PROCESS_STORE);
}

/* The site hears only of the first fault that ends its store, and of the last heal. */
static gboolean hold_store(Fault *fault, gboolean held, GError **error) {
    Site *site = fault->deployment->site;
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        if (other != fault && other->ended && site_holds_store(other))
            return TRUE;
    }
    return !site_holds_store(fault) || site->kind->hold_store(site, held, error);
}

/* That no store runs at the heal shows that it was down until then. */
static gboolean heal(Fault *fault, GError **error) {
    if (!site_holds_store(fault))
        return victims_revive(fault, error);
    Census census = {0};
    Micros began = clock_now();
    gboolean asked = victims_act(fault, "find", PROCESS_STORE, &census, error);
    if (!hold_store(fault, FALSE, asked ? error : NULL) || !asked)
        return FALSE;
    fault_struck(fault, began, clock_now());
    return census.alive ? error_set(error, ERROR_FAILED, "the store did not stay down")
                        : victims_revive(fault, error);
}

static gboolean apply_kill(Fault *fault, GError **error) {
    Victims *victims = fault->victims;
    if (!site_switches_off(fault))
        return hold_store(fault, TRUE, error) &&
               victims_act(fault, "kill", victims->kinds, &victims->hit, error);
    return victims_act(fault, "note", PROCESS_AGENT | PROCESS_POSTGRES | PROCESS_STORE,
                       &victims->hit, error) &&
           switch_off(fault, error);
}

/* As an init system does it: each part in turn, and SIGKILL for what outstays the grace. */
static gboolean apply_stop(Fault *fault, GError **error) {
    static const guint order[] = {PROCESS_AGENT, PROCESS_POSTGRES,
                                  PROCESS_ROUTER | PROCESS_STORE | PROCESS_REPOSITORY};
    Termination *ending = fault->state;
    Victims *victims = &ending->victims;
    Micros deadline = clock_now() + ending->grace;
    gboolean in_time = TRUE;
    if (!hold_store(fault, TRUE, error))
        return FALSE;
    for (size_t i = 0; in_time && i < G_N_ELEMENTS(order); i++) {
        if (!victims_act(fault, "terminate", victims->kinds & order[i], &victims->hit, error))
            return FALSE;
        in_time = victims_await(fault, "a clean stop", victims_gone, deadline - clock_now(), NULL);
    }
    /* A clean stop goes on after the signal that asks for it. */
    Micros stopped = clock_now();
    fault_struck(fault, stopped, stopped);
    json_object_set_new(fault->details, "clean", json_boolean(in_time));
    if (site_switches_off(fault))
        return apply_kill(fault, error);
    /* Successors that the stack has started meanwhile are spared, unless the whole node goes. */
    return victims_act(fault, "kill", victims->kinds == PROCESS_ALL ? PROCESS_ALL : 0,
                       &victims->hit, error);
}

const FaultKind fault_kill = {
    .name = "kill",
    .instant = TRUE,
    .summary = "kill a node, or some of its processes, with SIGKILL",
    .traits = TRAIT_ENDS,
    .keys = STRV("process"),
    .state_size = sizeof(Termination),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply_kill,
    .heal = heal,
    .probe = victims_probe_ended,
};

const FaultKind fault_stop = {
    .name = "stop",
    .summary = "shut a node, or some of its processes, down cleanly",
    .traits = TRAIT_ENDS,
    .keys = STRV("process", "grace"),
    .state_size = sizeof(Termination),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply_stop,
    .heal = heal,
    .probe = victims_probe_ended,
};
