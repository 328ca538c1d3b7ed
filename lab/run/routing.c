#include "lab/run/routing.h"

#include "common/debug_trace.h"

/* Tries overlap, so one that hangs for this long does not delay the next. */
#define REACH_TIMEOUT SECONDS(1)
#define CALL_TIMEOUT SECONDS(20)

typedef struct {
    Routing *routing;
    Node *node;
    Instance routed, moving_to; /* without a `node` for no primary */
    Call *moving;
} NodeRoute;

typedef struct {
    NodeRoute *route;
    Call *call;
} Reach;

struct Routing {
    Run *run;
    const Observer *observer;
    Instance wanted;
    NodeRoute routes[STACK_MAX_INSTANCES];
    GPtrArray *reaches; /* those under way */
};

static Instance primary_of(const Claims *claims) {
    const Instance *primary = claims_primary(claims, NULL);
    return primary ? *primary : (Instance){0};
}

static gboolean is_stale(const NodeRoute *route) {
    return !route->moving && !g_str_equal(route->routed.address, route->routing->wanted.address);
}

static void on_moved(json_t *result, const GError *error G_GNUC_UNUSED, gpointer data) {
    NodeRoute *route = data;
    route->moving = NULL;
    if (!result)
        return;
    route->routed = route->moving_to;
    run_record(route->routing->run,
               &(Event){.kind = EVENT_ROUTE,
                        .node = route->node->name,
                        .route_to = route->routed.node ? route->routed.node->name : NULL});
}

static void on_reach(json_t *result, const GError *error G_GNUC_UNUSED, gpointer data) {
    NodeRoute *route = ((Reach *)data)->route;
    Routing *routing = route->routing;
    g_ptr_array_remove_fast(routing->reaches, data);
    if (!json_is_true(json_at(result, "reached")) || !is_stale(route))
        return;
    const Instance *wanted = &routing->wanted;
    debug_trace("the route of %s follows to %s", route->node->name,
                wanted->node ? wanted->node->name : "nowhere");
    route->moving_to = *wanted;
    route->moving = routing->run->plan->route->follow(routing->run->deployment, route->node,
                                                      wanted->node ? wanted->address : NULL);
    call_then(route->moving, CALL_TIMEOUT, on_moved, route);
}

static void try_source(NodeRoute *route, const ClaimSource *source) {
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){
        route, node_begin_reach(route->node, source->node->address, source->port, REACH_TIMEOUT)};
    g_ptr_array_add(route->routing->reaches, reach);
    call_then(reach->call, 2 * REACH_TIMEOUT, on_reach, reach);
}

static gboolean holds_address(const Routing *routing, const Node *node) {
    for (guint i = 0; node && i < routing->run->databases->len; i++)
        if (routing->routes[i].node == node)
            return routing->routes[i].routed.node == node;
    return FALSE;
}

/* An address that its holder has given up is gone for all. While two hold it, a node goes over to
 * the later one if it can hear that one announce it. */
static void try_holders(NodeRoute *route) {
    Routing *routing = route->routing;
    if (!holds_address(routing, route->routed.node))
        try_source(route, &(ClaimSource){route->node, NODE_PROBE_PORT});
    else if (holds_address(routing, routing->wanted.node))
        try_source(route, &(ClaimSource){routing->wanted.node, NODE_PROBE_PORT});
}

/* An address that floats goes by the lock alone, as with vip-manager. */
static gboolean keeps_label(const Routing *routing) {
    const Run *run = routing->run;
    if (!run->deployment->stack->outlives_lock || run->plan->route->floats)
        return FALSE;
    for (guint i = 0; i < run->databases->len; i++)
        if (run_node(run, i) == routing->wanted.node)
            return observer_node(routing->observer, i)->instance.state.role == ROLE_PRIMARY;
    return FALSE;
}

void routing_update(Routing *routing, const Claims *claims) {
    if (claims->primary || !keeps_label(routing))
        routing->wanted = primary_of(claims);
    for (guint i = 0; i < routing->run->databases->len; i++) {
        NodeRoute *route = &routing->routes[i];
        if (!is_stale(route))
            continue;
        if (routing->run->plan->route->floats && route->node != route->routed.node &&
            route->node != routing->wanted.node)
            try_holders(route);
        else
            for (int s = 0; s < claims->source_count; s++)
                try_source(route, &claims->sources[s]);
    }
}

Routing *routing_new(Run *run, const Observer *observer, const Claims *claims) {
    if (run->deployment->service || !run->plan->route->follow)
        return NULL;
    Routing *routing = g_new(Routing, 1);
    *routing = (Routing){
        .run = run, .observer = observer, .reaches = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < run->databases->len; i++)
        routing->routes[i] =
            (NodeRoute){.routing = routing, .node = run_node(run, i), .routed = primary_of(claims)};
    return routing;
}

void routing_free(Routing *routing) {
    for (guint i = 0; i < routing->reaches->len; i++)
        call_forget(((Reach *)routing->reaches->pdata[i])->call);
    for (int i = 0; i < STACK_MAX_INSTANCES; i++)
        g_clear_pointer(&routing->routes[i].moving, call_forget);
    g_ptr_array_unref(routing->reaches);
    g_free(routing);
}
