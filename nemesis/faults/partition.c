/* `partition`: packets on some links are dropped, or answered with a reset. */
#include "nemesis/ping.h"
#include "nemesis/ports.h"
#include "nemesis/roles.h"

enum { PROBE_TRIES = 4 };

static gboolean read_flap_phase(const Yaml *flap, const char *key, Micros *time, GError **error) {
    const Yaml *value = yaml_require(flap, key, error);
    return value && yaml_duration(value, time, error) &&
           (*time >= MILLIS(100) || yaml_error(value, error, "'%s' must be 100ms or more", key));
}

static gboolean read_flap(Fault *fault, const Yaml *flap, GError **error) {
    NetEffect *net = fault->net;
    if (!flap)
        return TRUE;
    if (!yaml_check_keys(flap, STRV("cut", "whole"), error) ||
        !read_flap_phase(flap, "cut", &net->flap_cut, error) ||
        !read_flap_phase(flap, "whole", &net->flap_whole, error))
        return FALSE;
    g_string_append_printf(fault->text, ", for %g s of every %g s", IN_SECONDS(net->flap_cut),
                           IN_SECONDS(net->flap_cut + net->flap_whole));
    json_object_set_new(fault->details, "flap",
                        json_pack("{s:f, s:f}", "cut_s", IN_SECONDS(net->flap_cut), "whole_s",
                                  IN_SECONDS(net->flap_whole)));
    return TRUE;
}

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    gboolean reject = FALSE;
    fault->net = fault->state;
    g_string_assign(fault->text, "partition");
    if (!ports_read(fault, yaml_get(fault->args, "ports"), error) ||
        !network_read_shape(fault, roles,
                            STRV("isolate", "groups", "between", "from", "bridge", "ring", "pod"),
                            error))
        return FALSE;
    ports_describe(fault);
    if (!read_flap(fault, yaml_get(fault->args, "flap"), error) ||
        !yaml_bool(yaml_get(fault->args, "reject"), &reject, error))
        return FALSE;
    if (reject && fault->net->pod_host)
        return fault_refuse(fault, error, "a pod's packets can only be dropped");
    fault->net->method = reject ? NET_REJECT : NET_DROP;
    g_string_append(fault->text, reject ? ", with resets" : "");
    /* A pod that replaces this one is not cut off. */
    fault->whole = !fault->net->ports[0].number && !fault->net->flap_cut && !fault->net->pod_host;
    return TRUE;
}

typedef struct {
    int silent, open;
} LinkCounts;

/* Another fault may explain a silence, but nothing excuses a datagram that crosses a cut. */
static gboolean judge(Fault *fault, const GArray *echoes, int port, LinkCounts *tally,
                      GError **error) {
    for (guint i = 0; i < echoes->len; i++) {
        const Echo *echo = &g_array_index(echoes, Echo, i);
        LinkState state = network_link_state(fault->nemesis, echo->from, echo->to, port, echo->pod);
        g_autofree char *link = echo_link_name(fault->nemesis, echo);
        if (state.cut && echo->heard)
            return error_set(error, ERROR_FAILED, "%s still carries packets", link);
        if (!state.cut && !state.flapping && !state.degraded && !echo->heard)
            return error_set(error, ERROR_TIMEOUT, "%s should be open, and is silent", link);
        tally->silent += state.cut;
        tally->open += echo->heard > 0;
    }
    return TRUE;
}

/* Every link is pinged, so that the open ones show that the silence of the others means a cut. */
static gboolean send_pings(Fault *fault, const NetEffect *pod, int port, LinkCounts *tally,
                           GError **error) {
    Ping ping = {.links = shape_one_way(~0U, ~0U), .count = 3, .port = port, .pod = pod};
    /* A pod still reaches its own node. */
    guint host = pod ? node_index(fault->deployment->site, pod->pod_host) : 0;
    ping.links.from[host] |= pod ? 1U << host : 0;
    for (int try = 1;; try++) {
        g_autoptr(GError) failure = NULL;
        LinkCounts counted = *tally;
        ping.patience = MILLIS(25) << (2 * try - 1);
        g_autoptr(GArray) echoes = ping_links(fault->nemesis, &ping, error);
        if (!echoes)
            return FALSE;
        if (judge(fault, echoes, port, &counted, &failure)) {
            *tally = counted;
            return TRUE;
        }
        if (try == PROBE_TRIES || failure->code != ERROR_TIMEOUT)
            return error_set(error, ERROR_FAILED, "%s", failure->message);
    }
}

static gboolean probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    NetEffect *net = fault->net;
    LinkCounts tally = {0};
    gboolean has_pod = net->pod_host && (applied || ping_finds_pod(net));
    const NetEffect *pod = has_pod ? net : NULL;
    if (!send_pings(fault, NULL, 0, &tally, error) ||
        (pod && !send_pings(fault, pod, 0, &tally, error)))
        return FALSE;
    for (const NetPort *port = net->ports; port->number; port++)
        if (!send_pings(fault, pod, port->number, &tally, error))
            return FALSE;
    g_string_printf(seen, "%d paths silent and %d open, as they should be", tally.silent,
                    tally.open);
    if (!applied || !net->flap_cut)
        return TRUE;
    /* It has held steadily for its probe. */
    net->flap_start = clock_now();
    return network_update(fault, error);
}

const FaultKind fault_partition = {
    .name = "partition",
    .instant = TRUE,
    .summary = "cut links: around nodes or a pod, between groups, one way, as a bridge or a ring",
    .traits = TRAIT_PARTS,
    .keys = STRV("isolate", "groups", "between", "from", "to", "bridge", "ring", "pod", "peers",
                 "ports", "reject", "flap"),
    .state_size = sizeof(NetEffect),
    .plan = plan,
    .prepare = network_prepare,
    .apply = network_update,
    .heal = network_update,
    .probe = probe,
};
