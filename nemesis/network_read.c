/* From a step's words to the links that it hits. */
#include "nemesis/network.h"
#include "nemesis/roles.h"
#include "nemesis/sides.h"

static const Site *site_of(const Fault *fault) {
    return fault->deployment->site;
}

static NodeSet everyone(const Fault *fault) {
    return (NodeSet)((G_GUINT64_CONSTANT(1) << site_of(fault)->nodes->len) - 1);
}

static void say(Fault *fault, const char *before, NodeSet set) {
    GPtrArray *nodes = site_of(fault)->nodes;
    for (guint i = 0; i < nodes->len; i++) {
        if (set >> i & 1) {
            g_string_append_printf(fault->text, "%s%s", before, ((Node *)nodes->pdata[i])->name);
            before = ", ";
        }
    }
}

static gboolean read_isolate(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                             GError **error) {
    if (!sides_read(fault, roles, &value, 1, hit, error))
        return FALSE;
    NodeSet sides[] = {*hit, everyone(fault) & ~*hit};
    fault->net->links = shape_groups(sides, 2);
    say(fault, " ", sides[0]);
    say(fault, " | ", sides[1]);
    return TRUE;
}

static gboolean read_groups(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                            GError **error) {
    NodeSet groups[SHAPE_MAX_NODES] = {0};
    if (value->kind != YAML_LIST || value->count < 2 || value->count > SHAPE_MAX_NODES)
        return yaml_error(value, error, "expected 2 to %d sides, as in [primary, [n2, control]]",
                          SHAPE_MAX_NODES);
    if (!sides_read(fault, roles, (const Yaml *const *)value->items, value->count, groups, error))
        return FALSE;
    for (guint i = 0; i < value->count; i++) {
        *hit |= groups[i];
        say(fault, i ? " | " : " ", groups[i]);
    }
    fault->net->links = shape_groups(groups, value->count);
    return TRUE;
}

static gboolean read_between(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                             GError **error) {
    if (value->kind != YAML_LIST || value->count != 2)
        return yaml_error(value, error, "expected two sides, as in [primary, [n2, control]]");
    return read_groups(fault, roles, value, hit, error);
}

static gboolean read_from(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                          GError **error) {
    const Yaml *words[] = {value, yaml_require(fault->args, "to", error)};
    NodeSet sides[2] = {0};
    if (!words[1] || !sides_read(fault, roles, words, 2, sides, error))
        return FALSE;
    NodeSet from = sides[0], to = sides[1];
    *hit = from | to;
    fault->net->links = shape_one_way(from, to);
    say(fault, " ", from);
    say(fault, " -> ", to);
    return TRUE;
}

static gboolean read_bridge(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                            GError **error) {
    NodeSet bridge = 0;
    guint order[SHAPE_MAX_NODES] = {0}, count = 0;
    if (!sides_read(fault, roles, &value, 1, &bridge, error))
        return FALSE;
    for (guint i = 0; i < site_of(fault)->nodes->len; i++)
        if (!(bridge >> i & 1))
            order[count++] = i;
    fault->net->links = shape_halves(order, count);
    *hit = links_ends(&fault->net->links);
    NodeSet second = fault->net->links.from[order[0]];
    say(fault, " ", *hit & ~second);
    say(fault, " | ", second);
    say(fault, ", bridged by ", bridge);
    return TRUE;
}

static gboolean read_ring(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                          GError **error) {
    guint order[SHAPE_MAX_NODES] = {0};
    g_autoptr(GPtrArray) nodes = roles_resolve(roles, value, error);
    if (!nodes)
        return FALSE;
    if (nodes->len < 4 && (!roles->guessed || site_of(fault)->nodes->len < 4))
        return fault_refuse(fault, error, "a ring needs four nodes, and this has %u", nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        order[i] = node_index(site_of(fault), nodes->pdata[i]);
        *hit |= 1U << order[i];
        say(fault, i ? " - " : " into the ring ", 1U << order[i]);
    }
    fault->net->links = shape_ring(order, nodes->len);
    return TRUE;
}

static gboolean find_pod(Fault *fault, GError **error) {
    NetEffect *net = fault->net;
    Claims claims = {0};
    if (!roles_ask_stack(fault->deployment, &claims, error))
        return FALSE;
    for (int i = 0; i < claims.count; i++)
        if (claims.instances[i].node == net->pod_host)
            g_strlcpy(net->pod, claims.instances[i].address, sizeof net->pod);
    return *net->pod || error_set(error, ERROR_FAILED, "%s has no pod now", net->pod_host->name);
}

static gboolean read_pod(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit,
                         GError **error) {
    const Yaml *words[] = {value, yaml_get(fault->args, "peers")};
    NodeSet sides[2] = {0};
    if (!fault->deployment->stack->pods)
        return fault_refuse(fault, error, "'pod' is for stacks on Kubernetes; use --site kind");
    if (site_of(fault)->nodes->len > NET_MAX_NODES_AROUND_POD)
        return fault_refuse(fault, error, "the site has over %d nodes", NET_MAX_NODES_AROUND_POD);
    if (!sides_read(fault, roles, words, words[1] ? 2 : 1, sides, error))
        return FALSE;
    Node *host = sides[0] ? site_of(fault)->nodes->pdata[__builtin_ctz(sides[0])] : NULL;
    if (!host || !host->database || __builtin_popcount(sides[0]) > 1)
        return yaml_error(value, error, "'pod' takes one node that hosts an instance");
    sides[1] = (words[1] ? sides[1] : everyone(fault)) & ~sides[0];
    *hit = sides[0];
    fault->net->pod_host = host;
    fault->net->links = shape_groups(sides, 2);
    say(fault, " the pod on ", sides[0]);
    say(fault, " | ", sides[1]);
    return roles->checking || find_pod(fault, error);
}

static const struct {
    const char *key;
    gboolean (*read)(Fault *fault, Roles *roles, const Yaml *value, NodeSet *hit, GError **error);
} readers[] = {{"isolate", read_isolate}, {"groups", read_groups}, {"between", read_between},
               {"from", read_from},       {"bridge", read_bridge}, {"ring", read_ring},
               {"pod", read_pod}};

static gboolean carries_a_port(const Fault *fault, guint from, guint to) {
    for (const NetPort *port = fault->net->ports; port->number; port++)
        if (network_carries(fault->nemesis, port, from, to))
            return TRUE;
    return FALSE;
}

/* Which node holds a role matters only if some of the database nodes host the store. */
static gboolean keep_links_of_ports(Fault *fault, const Roles *roles, GError **error) {
    Links *links = &fault->net->links;
    GPtrArray *nodes = site_of(fault)->nodes;
    if (!fault->net->ports[0].number || !links_count(links))
        return TRUE;
    gboolean shared = FALSE;
    for (guint from = 0; from < nodes->len; from++) {
        const Node *node = nodes->pdata[from];
        shared |= node->database && node->control;
        for (guint to = 0; to < nodes->len; to++)
            if (!carries_a_port(fault, from, to))
                links->from[from] &= ~(1U << to);
    }
    if (links_count(links) || (roles->guessed && shared))
        return TRUE;
    return fault_refuse(fault, error, "nothing uses these ports between these nodes");
}

static void describe(Fault *fault, NodeSet hit) {
    GPtrArray *nodes = site_of(fault)->nodes;
    for (guint from = 0; from < nodes->len; from++) {
        if (hit >> from & 1)
            g_ptr_array_add(fault->nodes, nodes->pdata[from]);
        for (guint to = 0; to < nodes->len; to++) {
            NamePair link = {((Node *)nodes->pdata[from])->name, ((Node *)nodes->pdata[to])->name};
            if (links_has(&fault->net->links, from, to))
                g_array_append_val(fault->cuts, link);
        }
    }
}

void network_cut_off(Fault *fault) {
    NodeSet node = 1U << node_index(site_of(fault), fault->node);
    fault->net->links = shape_groups((NodeSet[]){node, everyone(fault) & ~node}, 2);
    describe(fault, 0);
}

gboolean network_read_shape(Fault *fault, Roles *roles, const char *const *shapes, GError **error) {
    size_t chosen = 0, given = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        if (yaml_get(fault->args, readers[i].key)) {
            chosen = i;
            given++;
        }
    }
    if (given != 1) {
        g_autofree char *list = g_strjoinv(", ", (char **)shapes);
        return yaml_error(fault->args, error, "'%s' takes exactly one of: %s", fault->kind->name,
                          list);
    }
    if (yaml_get(fault->args, "to") && !yaml_get(fault->args, "from"))
        return yaml_error(fault->args, error, "'to' goes only with 'from'");
    if (yaml_get(fault->args, "peers") && !yaml_get(fault->args, "pod"))
        return yaml_error(fault->args, error, "'peers' goes only with 'pod'");
    if (site_of(fault)->nodes->len > SHAPE_MAX_NODES)
        return fault_refuse(fault, error, "the site has over %d nodes", SHAPE_MAX_NODES);
    NodeSet hit = 0;
    const Yaml *value = yaml_get(fault->args, readers[chosen].key);
    if (!readers[chosen].read(fault, roles, value, &hit, error))
        return FALSE;
    if (!links_count(&fault->net->links) && !roles->guessed)
        return yaml_error(value, error, "this hits no link: it needs nodes on two sides");
    if (!keep_links_of_ports(fault, roles, error))
        return FALSE;
    describe(fault, hit);
    return TRUE;
}
