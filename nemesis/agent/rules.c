#include "nemesis/agent/rules.h"

#include "nemesis/agent/ops.h"

/* PREROUTING sees what is for the node and what it forwards to pods. REJECT is valid only in the
 * filter table, which comes later, so where faults overlap a drop wins. */
#define ARRIVING "PGLAB-IN"
#define LEAVING "PGLAB-OUT"
#define RESETTING "PGLAB-RESET"

#define TO_QUEUE "-j NFQUEUE --queue-bypass --queue-num %d"

static Micros flap_phase(const json_t *cut, Micros now) {
    Micros period = arg_int(cut, "flap_cut") + arg_int(cut, "flap_whole");
    return MAX(now - arg_int(cut, "flap_start"), 0) % period;
}

static gboolean in_force(const json_t *cut, Micros now) {
    return !arg_int(cut, "flap_start") || flap_phase(cut, now) < arg_int(cut, "flap_cut");
}

Micros rules_next_change(const json_t *wanted, Micros now) {
    Micros next = 0;
    const json_t *cuts = json_object_get(wanted, "cuts");
    for (size_t i = 0; i < json_array_size(cuts); i++) {
        const json_t *cut = json_array_get(cuts, i);
        if (!arg_int(cut, "flap_start"))
            continue;
        Micros edge = now - flap_phase(cut, now) + arg_int(cut, "flap_cut") +
                      (in_force(cut, now) ? 0 : arg_int(cut, "flap_whole"));
        next = next ? MIN(next, edge) : edge;
    }
    return next;
}

static gboolean rejects(const json_t *cut) {
    return json_is_true(json_object_get(cut, "reject"));
}

static gboolean covers_ports(const json_t *cut, const Connection *connection) {
    const json_t *ports = json_object_get(cut, "ports");
    for (size_t i = 0; i < json_array_size(ports); i++) {
        json_int_t port = json_integer_value(json_array_get(ports, i));
        if (port == connection->peer_port || port == connection->own_port)
            return TRUE;
    }
    return !json_array_size(ports);
}

gboolean rules_drop(const json_t *cuts, const Connection *connection, Micros time) {
    for (size_t i = 0; i < json_array_size(cuts); i++) {
        const json_t *cut = json_array_get(cuts, i);
        if (arg_int(cut, "peer") == connection->peer && !rejects(cut) && in_force(cut, time) &&
            covers_ports(cut, connection))
            return TRUE;
    }
    return FALSE;
}

static void add_timed_peers(json_t *timed, const json_t *rules) {
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        g_autofree char *peer = g_strdup_printf("%d", (int)arg_int(rule, "peer"));
        /* The rule of a cut of one way asks for more, so it stays. */
        if (!rejects(rule) && !json_is_true(json_at(json_object_get(timed, peer), "one_way")))
            json_object_set(timed, peer, rule);
    }
}

void rules_add_timed(json_t *timed, const json_t *wanted) {
    add_timed_peers(timed, json_object_get(wanted, "cuts"));
    add_timed_peers(timed, json_object_get(wanted, "nfqueue"));
}

/* One line for each of the rule's networks in this family: `start` NETWORK `rest`. A pod's
 * rule has a start of its own: both directions leave the node, with the pod's true address. */
static void add_lines(GString *out, const json_t *rule, gboolean ipv6, const char *start,
                      const char *rest) {
    const char *from_pod = json_text_at(rule, "from_pod"), *to_pod = json_text_at(rule, "to_pod");
    g_autofree char *of_pod = from_pod ? g_strdup_printf(LEAVING " -s %s -d", from_pod)
                              : to_pod ? g_strdup_printf(LEAVING " -d %s -s", to_pod)
                                       : NULL;
    if (of_pod && ipv6)
        return;
    const json_t *networks = json_object_get(rule, "networks");
    for (size_t i = 0; i < json_array_size(networks); i++) {
        const char *network = json_string_value(json_array_get(networks, i));
        if ((strchr(network, ':') != NULL) == ipv6)
            g_string_append_printf(out, "-A %s %s %s\n", of_pod ?: start, network, rest);
    }
}

static void add_cut(GString *out, const json_t *cut, gboolean ipv6, gboolean reject) {
    const char *start = reject ? RESETTING " -s" : ARRIVING " -s";
    const char *for_tcp = reject ? "REJECT --reject-with tcp-reset" : "DROP";
    const json_t *ports = json_object_get(cut, "ports");
    if (!json_array_size(ports)) {
        if (reject)
            add_lines(out, cut, ipv6, start, "-p tcp -j REJECT --reject-with tcp-reset");
        add_lines(out, cut, ipv6, start, "-j DROP");
    }
    for (size_t i = 0; i < 4 * json_array_size(ports); i++) {
        gboolean tcp = i % 4 < 2;
        g_autofree char *rest = g_strdup_printf(
            "-p %s --%cport %d -j %s", tcp ? "tcp" : "udp", i % 2 ? 's' : 'd',
            (int)json_integer_value(json_array_get(ports, i / 4)), tcp ? for_tcp : "DROP");
        add_lines(out, cut, ipv6, start, rest);
    }
}

static void add_cuts(GString *out, const json_t *wanted, gboolean ipv6, gboolean reject,
                     Micros now) {
    const json_t *cuts = json_object_get(wanted, "cuts");
    for (size_t i = 0; i < json_array_size(cuts); i++) {
        const json_t *cut = json_array_get(cuts, i);
        if (rejects(cut) == reject && in_force(cut, now))
            add_cut(out, cut, ipv6, reject);
    }
}

static void add_queued(GString *out, const json_t *rule, gboolean ipv6, const char *start,
                       RulesRange range) {
    g_autofree char *rest =
        g_strdup_printf(TO_QUEUE, RULES_FIRST_QUEUE + (int)range * RULES_QUEUES_IN_RANGE +
                                      (int)arg_int(rule, "peer"));
    add_lines(out, rule, ipv6, start, rest);
}

/* Of the queue for what arrives from a peer. */
static RulesRange range_of(const json_t *wanted, gint64 peer) {
    const json_t *queued = json_object_get(wanted, "nfqueue");
    for (size_t i = 0; i < json_array_size(queued); i++) {
        const json_t *rule = json_array_get(queued, i);
        if (arg_int(rule, "peer") == peer)
            return json_number_value(json_object_get(rule, "duplicate")) > 0 ? RULES_DUPLICATED
                                                                             : RULES_DEGRADED;
    }
    return RULES_TIMED;
}

static void add_timed(GString *out, const json_t *wanted, gboolean ipv6) {
    const char *peer = NULL;
    json_t *rule = NULL, *timed = json_object_get(wanted, "timed");
    json_object_foreach (timed, peer, rule) {
        add_queued(out, rule, ipv6, ARRIVING " -p tcp ! -i lo -s",
                   range_of(wanted, arg_int(rule, "peer")));
        if (json_is_true(json_object_get(rule, "one_way")))
            add_queued(out, rule, ipv6, LEAVING " -p tcp -d", RULES_TIMED);
    }
    if (json_object_get(timed, RULES_TIMED_SYNS))
        g_string_append_printf(out, "-A " ARRIVING " -p tcp --syn " TO_QUEUE "\n",
                               RULES_FIRST_QUEUE + RULES_SYN_QUEUE);
}

static void add_degraded(GString *out, const json_t *wanted, gboolean ipv6) {
    const json_t *queued = json_object_get(wanted, "nfqueue");
    const json_t *shaped = json_object_get(wanted, "netem");
    for (size_t i = 0; i < json_array_size(queued); i++) {
        const json_t *rule = json_array_get(queued, i);
        /* Duplicates come in over lo, and must not be queued again. */
        add_queued(out, rule, ipv6, ARRIVING " ! -i lo -s",
                   range_of(wanted, arg_int(rule, "peer")));
    }
    for (size_t i = 0; i < json_array_size(shaped); i++) {
        const json_t *rule = json_array_get(shaped, i);
        g_autofree char *rest = g_strdup_printf("-j CLASSIFY --set-class %x:%x", RULES_QDISC,
                                                RULES_FIRST_CLASS + (int)arg_int(rule, "peer"));
        add_lines(out, rule, ipv6, LEAVING " -d", rest);
    }
}

/* As ARP does, neighbour discovery passes: else a fault in one direction would stop the other. */
static void spare_neighbours(GString *out, gboolean ipv6, const char *chain) {
    enum { SOLICITATION = 135, ADVERTISEMENT = 136 };
    for (int type = SOLICITATION; ipv6 && type <= ADVERTISEMENT; type++)
        g_string_append_printf(out, "-A %s -p ipv6-icmp --icmpv6-type %d -j RETURN\n", chain, type);
}

static void add_hook(GString *out, RulesChange change, const char *hook, const char *chain) {
    if (change != RULES_REPLACE)
        g_string_append_printf(out, "-%c %s -j %s\n", change == RULES_INSTALL ? 'I' : 'D', hook,
                               chain);
}

char *rules_text(const json_t *wanted, RulesChange change, gboolean ipv6, Micros now) {
    GString *out = g_string_new("*mangle\n:" ARRIVING " - [0:0]\n:" LEAVING " - [0:0]\n");
    add_hook(out, change, "PREROUTING", ARRIVING);
    add_hook(out, change, "POSTROUTING", LEAVING);
    if (change == RULES_REMOVE) {
        g_string_append(out, "-X " ARRIVING "\n-X " LEAVING "\n");
    } else {
        spare_neighbours(out, ipv6, ARRIVING);
        spare_neighbours(out, ipv6, LEAVING);
        add_timed(out, wanted, ipv6);
        add_cuts(out, wanted, ipv6, FALSE, now);
        add_degraded(out, wanted, ipv6);
    }
    g_string_append(out, "COMMIT\n*filter\n:" RESETTING " - [0:0]\n");
    add_hook(out, change, "INPUT", RESETTING);
    add_hook(out, change, "FORWARD", RESETTING);
    if (change == RULES_REMOVE) {
        g_string_append(out, "-X " RESETTING "\n");
    } else {
        /* The other side's resets have to get through. */
        g_string_append(out, "-A " RESETTING " -p tcp --tcp-flags RST RST -j RETURN\n");
        spare_neighbours(out, ipv6, RESETTING);
        add_cuts(out, wanted, ipv6, TRUE, now);
    }
    g_string_append(out, "COMMIT\n");
    return g_string_free(out, FALSE);
}
