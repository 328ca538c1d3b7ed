/* `pause`: processes freeze. Their kernel goes on accepting connections and data for them. */
#include "nemesis/victims.h"

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    return victims_plan(fault, fault->state, roles, "pause", error);
}

static gboolean site_freezes(const Fault *fault) {
    return fault->victims->kinds == PROCESS_ALL && fault->deployment->site->kind->freeze;
}

/* The site hears only of the first pause of a node, and of the last heal. */
static gboolean tell_site(Fault *fault, gboolean frozen, GError **error) {
    Site *site = fault->deployment->site;
    NodeHarm harm = nemesis_harm_to(fault->nemesis, fault->node);
    if (harm.off)
        return !frozen || error_set(error, ERROR_FAILED, "the node is switched off");
    return harm.frozen == PROCESS_ALL || site->kind->freeze(site, fault->node, frozen, error);
}

static gboolean apply(Fault *fault, GError **error) {
    Victims *victims = fault->victims;
    gboolean ok = !site_freezes(fault) || tell_site(fault, TRUE, error);
    fault->frozen = victims->kinds;
    if (site_freezes(fault))
        return ok;
    return victims_act(fault, "freeze", victims->kinds, &victims->hit, error);
}

static gboolean heal(Fault *fault, GError **error) {
    Census census;
    if (site_freezes(fault))
        return tell_site(fault, FALSE, error);
    return victims_act(fault, "thaw", 0, &census, error);
}

static gboolean all_frozen(const Census *census) {
    return census->frozen == census->alive;
}

static gboolean all_thawed(const Census *census) {
    return census->frozen == census->held;
}

static gboolean probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    const Victims *victims = fault->victims;
    if (site_freezes(fault)) {
        g_string_printf(seen, "the site has %s the node", applied ? "frozen" : "thawed");
        return TRUE;
    }
    g_string_printf(seen, "%d processes %s", victims->hit.count, applied ? "frozen" : "released");
    return (!applied || victims_found(fault, seen, error)) &&
           victims_await(fault, applied ? "the processes to freeze" : "the processes to thaw",
                         applied ? all_frozen : all_thawed, SECONDS(20), error);
}

const FaultKind fault_pause = {
    .name = "pause",
    .instant = TRUE,
    .summary = "freeze a node, or some of its processes",
    .traits = TRAIT_FREEZES,
    .keys = STRV("process"),
    .state_size = sizeof(Victims),
    .each_node = TRUE,
    .plan = plan,
    .apply = apply,
    .heal = heal,
    .probe = probe,
};
