#include "nemesis/network.h"

static gboolean is_cut(const NetEffect *net) {
    return net->method == NET_DROP || net->method == NET_REJECT;
}

gboolean network_carries(const Nemesis *nemesis, const NetPort *port, guint from, guint to) {
    const Node *one = nemesis->deployment->site->nodes->pdata[from];
    const Node *other = nemesis->deployment->site->nodes->pdata[to];
    switch (port->links) {
    case BETWEEN_DATABASES:
        return one->database && other->database;
    case WITH_A_DATABASE:
        return one->database || other->database;
    case WITH_THE_STORE:
        return one->control || other->control;
    default:
        return TRUE;
    }
}

static gboolean covers_port(const Nemesis *nemesis, const NetEffect *net, guint from, guint to,
                            int port) {
    for (const NetPort *own = net->ports; own->number; own++)
        if (own->number == port && network_carries(nemesis, own, from, to))
            return TRUE;
    return !net->ports[0].number;
}

static const NetEffect *any_effect_on(const Nemesis *nemesis, guint fault, guint from, guint to) {
    const NetEffect *net = ((Fault *)nemesis->active->pdata[fault])->net;
    return net && links_has(&net->links, from, to) ? net : NULL;
}

/* On the nodes themselves. */
static const NetEffect *effect_on(const Nemesis *nemesis, guint fault, guint from, guint to) {
    const NetEffect *net = any_effect_on(nemesis, fault, from, to);
    return net && !net->pod_host ? net : NULL;
}

static Impairment between_zones(const Nemesis *nemesis, guint from, guint to) {
    Node **nodes = (Node **)nemesis->deployment->site->nodes->pdata;
    gboolean apart = g_strcmp0(nodes[from]->zone, nodes[to]->zone) != 0;
    return (Impairment){.delay = apart ? nemesis->deployment->zone_delay : 0};
}

LinkState network_link_state(const Nemesis *nemesis, guint from, guint to, int port,
                             const char *pod) {
    LinkState state = {.impairment = between_zones(nemesis, from, to)};
    for (guint i = 0; i < nemesis->active->len; i++) {
        const NetEffect *net = any_effect_on(nemesis, i, from, to);
        if (!net || (net->pod_host && !g_str_equal(net->pod, pod)) ||
            !covers_port(nemesis, net, from, to, port))
            continue;
        state.cut |= is_cut(net) && !net->flap_start;
        state.flapping |= net->flap_start != 0;
        state.degraded |= !is_cut(net);
        impairment_add(&state.impairment, &net->impairment);
    }
    return state;
}

static json_t *ports_on(const Nemesis *nemesis, const NetEffect *net, guint from, guint to) {
    json_t *ports = json_array();
    for (const NetPort *port = net->ports; port->number; port++)
        if (network_carries(nemesis, port, from, to))
            json_array_append_new(ports, json_integer(port->number));
    /* No ports would mean all of them. */
    g_assert(json_array_size(ports) || !net->ports[0].number);
    return ports;
}

static json_t *cut_rule(const NetEffect *net, guint from, guint to, json_t *networks,
                        json_t *ports) {
    return json_pack("{s:i, s:b, s:o, s:o, s:b, s:I, s:I, s:I}", "peer", (int)from, "one_way",
                     !links_has(&net->links, to, from), "networks", networks, "ports", ports,
                     "reject", net->method == NET_REJECT, "flap_start", (json_int_t)net->flap_start,
                     "flap_cut", (json_int_t)net->flap_cut, "flap_whole",
                     (json_int_t)net->flap_whole);
}

static json_t *link_rule(const Impairment *impairment, guint peer, json_t *networks) {
    json_t *rule = impairment_to_json(impairment);
    json_object_set_new(rule, "peer", json_integer(peer));
    json_object_set_new(rule, "networks", networks);
    return rule;
}

static json_t *networks_of(const Nemesis *nemesis, guint index) {
    const Node *node = nemesis->deployment->site->nodes->pdata[index];
    return json_from_strv((const char *const *)node->networks);
}

/* netem works on the sender's side; cuts and NFQUEUE on the receiver's. */
static void add_degraded(json_t *rules, const Nemesis *nemesis, NetMethod method, guint node,
                         guint peer) {
    gboolean sends = method == NET_NETEM;
    Impairment sum = sends ? (Impairment){0} : between_zones(nemesis, peer, node);
    gboolean any = sum.delay > 0;
    for (guint i = 0; i < nemesis->active->len; i++) {
        const NetEffect *net = effect_on(nemesis, i, sends ? node : peer, sends ? peer : node);
        if (net && net->method == method) {
            impairment_add(&sum, &net->impairment);
            any = TRUE;
        }
    }
    if (any)
        json_array_append_new(json_object_get(rules, sends ? "netem" : "nfqueue"),
                              link_rule(&sum, peer, networks_of(nemesis, peer)));
}

static void add_pod_rule(json_t *list, json_t *rule, const char *pod, gboolean outbound) {
    json_object_set_new(rule, outbound ? "from_pod" : "to_pod", json_string(pod));
    json_array_append_new(list, rule);
}

/* Both directions are the work of the pod's own node: elsewhere its address may be translated. */
static void add_pod_rules(json_t *rules, const Nemesis *nemesis, guint node, guint peer,
                          gboolean outbound) {
    guint from = outbound ? node : peer, to = outbound ? peer : node;
    Impairment sum = {0};
    const char *degraded = NULL;
    for (guint i = 0; i < nemesis->active->len; i++) {
        const NetEffect *net = any_effect_on(nemesis, i, from, to);
        if (!net || net->pod_host != nemesis->deployment->site->nodes->pdata[node])
            continue;
        if (is_cut(net)) {
            add_pod_rule(json_object_get(rules, "cuts"),
                         cut_rule(net, from, to, networks_of(nemesis, peer),
                                  ports_on(nemesis, net, from, to)),
                         net->pod, outbound);
        } else {
            impairment_add(&sum, &net->impairment);
            degraded = net->pod;
        }
    }
    guint queue = peer + NET_MAX_NODES_AROUND_POD * (outbound ? 2 : 1);
    if (degraded)
        add_pod_rule(json_object_get(rules, "nfqueue"),
                     link_rule(&sum, queue, networks_of(nemesis, peer)), degraded, outbound);
}

static json_t *no_rules(const Nemesis *nemesis, const Node *node, guint32 seed) {
    gboolean ipv6 = FALSE;
    GPtrArray *nodes = nemesis->deployment->site->nodes;
    for (guint i = 0; i < nodes->len; i++)
        for (char **network = ((Node *)nodes->pdata[i])->networks; *network; network++)
            ipv6 |= strchr(*network, ':') != NULL;
    return json_pack("{s:[], s:[], s:[], s:b, s:s, s:I}", "cuts", "netem", "nfqueue", "ipv6", ipv6,
                     "address", node->address, "seed", (json_int_t)seed);
}

static json_t *rules_at(const Nemesis *nemesis, guint index) {
    GPtrArray *nodes = nemesis->deployment->site->nodes;
    json_t *rules = no_rules(nemesis, nodes->pdata[index], nemesis->seed + index);
    for (guint peer = 0; peer < nodes->len; peer++) {
        for (guint i = 0; i < nemesis->active->len; i++) {
            const NetEffect *net = effect_on(nemesis, i, peer, index);
            if (net && is_cut(net))
                json_array_append_new(json_object_get(rules, "cuts"),
                                      cut_rule(net, peer, index, networks_of(nemesis, peer),
                                               ports_on(nemesis, net, peer, index)));
        }
        add_degraded(rules, nemesis, NET_NETEM, index, peer);
        add_degraded(rules, nemesis, NET_NFQUEUE, index, peer);
        add_pod_rules(rules, nemesis, index, peer, FALSE);
        add_pod_rules(rules, nemesis, index, peer, TRUE);
    }
    return rules;
}

static json_t *rules_of(const Fault *changed, guint index) {
    return rules_at(changed->nemesis, index);
}

gboolean network_begin(const Nemesis *nemesis, GError **error) {
    GPtrArray *nodes = nemesis->deployment->site->nodes;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; nemesis->deployment->zone_delay && i < nodes->len; i++)
        g_ptr_array_add(calls, node_begin(nodes->pdata[i], "firewall", rules_at(nemesis, i)));
    return calls_finish(calls, FAULT_CALL_TIMEOUT, error) ||
           error_context(error, "the latency between zones, which zone_latency=0s turns off");
}

/* The fault's kind of rule, for an address that is reserved for documentation. */
static json_t *trial_rules_of(const Fault *fault, guint index) {
    const NetEffect *net = fault->net;
    json_t *rules = no_rules(fault->nemesis, fault->deployment->site->nodes->pdata[index], 0);
    json_t *nowhere = json_pack("[s]", "192.0.2.1/32");
    if (is_cut(net))
        json_array_append_new(
            json_object_get(rules, "cuts"),
            cut_rule(net, index, index, nowhere, json_pack("[i]", STACK_SQL_PORT)));
    else
        json_array_append_new(
            json_object_get(rules, net->method == NET_NETEM ? "netem" : "nfqueue"),
            link_rule(&net->impairment, index, nowhere));
    return rules;
}

/* Only what the nodes at the ends of its links do is the fault's own strike. */
static gboolean send_rules(Fault *fault, json_t *(*make)(const Fault *, guint), GError **error) {
    GPtrArray *nodes = fault->deployment->site->nodes;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++)
        g_ptr_array_add(calls, node_begin(nodes->pdata[i], "firewall", make(fault, i)));
    gboolean ok = TRUE;
    for (guint i = 0; i < calls->len; i++) {
        g_autoptr(json_t) result =
            call_finish(calls->pdata[i], FAULT_CALL_TIMEOUT, ok ? error : NULL);
        ok &= result != NULL;
        if (links_ends(&fault->net->links) >> i & 1)
            fault_struck_on_node(fault, result);
    }
    return ok;
}

gboolean network_update(Fault *fault, GError **error) {
    return send_rules(fault, rules_of, error);
}

static const char *const method_keys[] = {"can drop", "can reject", "can netem", "can nfqueue"};

gboolean network_can(const Nemesis *nemesis, NetMethod method) {
    return g_hash_table_contains(nemesis->done, method_keys[method]);
}

gboolean network_prepare(Fault *fault, GError **error) {
    return network_can(fault->nemesis, fault->net->method) ||
           (send_rules(fault, trial_rules_of, error) &&
            nemesis_first_time(fault->nemesis, method_keys[fault->net->method]));
}
