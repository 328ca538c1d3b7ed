/* `kill` and `stop`: processes end, at once or after being asked to. */
#include "nemesis/victims.h"

typedef struct {
    Victims victims;
    Micros grace;
} Ending;

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    Ending *ending = fault->state;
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

static gboolean apply_kill(Fault *fault, GError **error) {
    Victims *victims = fault->victims;
    if (!site_switches_off(fault))
        return victims_act(fault, "kill", victims->kinds, &victims->hit, error);
    return victims_act(fault, "note", PROCESS_AGENT | PROCESS_POSTGRES | PROCESS_STORE,
                       &victims->hit, error) &&
           switch_off(fault, error);
}

/* As an init system does it: each part in turn, and SIGKILL for what outstays the grace. */
static gboolean apply_stop(Fault *fault, GError **error) {
    static const guint order[] = {PROCESS_AGENT, PROCESS_POSTGRES,
                                  PROCESS_ROUTER | PROCESS_STORE | PROCESS_REPOSITORY};
    Ending *ending = fault->state;
    Victims *victims = &ending->victims;
    Micros deadline = clock_now() + ending->grace;
    gboolean in_time = TRUE;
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
    .state_size = sizeof(Ending),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply_kill,
    .heal = victims_revive,
    .probe = victims_probe_ended,
};

const FaultKind fault_stop = {
    .name = "stop",
    .summary = "shut a node, or some of its processes, down cleanly",
    .traits = TRAIT_ENDS,
    .keys = STRV("process", "grace"),
    .state_size = sizeof(Ending),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply_stop,
    .heal = victims_revive,
    .probe = victims_probe_ended,
};
