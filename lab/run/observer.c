#include "lab/run/observer.h"

#include "common/array.h"
#include "common/error.h"
#include "lab/run/routing.h"

/* The lab's own route adds its period to a takeover. A stack's own Service needs no haste. */
#define ROUTING_PERIOD MILLIS(100)
#define CLAIMS_PERIOD MILLIS(500)
#define STATUS_PERIOD MILLIS(200)
#define STATUS_OVERDUE MILLIS(1500)

/* A frozen node answers when it thaws, and that answer holds tries that no later one has. */
#define STATUS_PATIENCE SECONDS(7 * 24 * 3600)

typedef struct {
    Observer *observer;
    guint index;
    NodeView view;
    Call *asking;
} Watched;

struct Observer {
    Run *run;
    void (*redraw)(const Run *run);
    Claims claims;
    gboolean claims_recorded, asking;
    Routing *routing; /* NULL if the lab moves no routes */
    Watched nodes[STACK_MAX_INSTANCES];
    GHashTable *servers; /* what an instance calls itself, to its Node */
    GArray *ackers, *tries;
    Micros started, lagged;
    guint claims_timer, status_timer;
};

const Claims *observer_claims(const Observer *observer) {
    return &observer->claims;
}

const NodeView *observer_node(const Observer *observer, guint i) {
    g_assert(i < observer->run->databases->len);
    return &observer->nodes[i].view;
}

const GArray *observer_ackers(const Observer *observer) {
    return observer->ackers;
}

void observer_collect_tries(Observer *observer, GArray *tries) {
    observer->tries = tries;
}

LocalInstance observer_local(const Run *run, const Claims *claims, guint i, Arena *arena) {
    const char *address = claims->instances[i].address;
    if (!*address)
        return (LocalInstance){0};
    return (LocalInstance){
        .login = arena_take(arena, deployment_conninfo(run->deployment->login, address), g_free),
        .admin = arena_take(arena, deployment_conninfo(run->deployment->admin, address), g_free)};
}

static gboolean say_the_same(const Claims *a, const Claims *b) {
    for (int i = 0; i < a->count; i++)
        if (!a->instances[i].primary != !b->instances[i].primary ||
            !a->instances[i].synchronous != !b->instances[i].synchronous)
            return FALSE;
    return a->primary == b->primary;
}

static void record_claims(Run *run, const Claims *claims) {
    const char *primaries[STACK_MAX_INSTANCES + 1] = {NULL};
    const char *synchronous[STACK_MAX_INSTANCES + 1] = {NULL};
    for (int i = 0, p = 0, s = 0; i < claims->count; i++) {
        if (claims->instances[i].primary)
            primaries[p++] = claims->instances[i].node->name;
        if (claims->instances[i].synchronous)
            synchronous[s++] = claims->instances[i].node->name;
    }
    run_record(run, &(Event){.kind = EVENT_CLAIM,
                             .claim = {.primary = claims->primary ? claims->primary->name : NULL,
                                       .primaries = primaries,
                                       .synchronous = synchronous}});
}

static void take_claims(Observer *observer, const Claims *claims) {
    Run *run = observer->run;
    if (!observer->claims_recorded || !say_the_same(claims, &observer->claims))
        record_claims(run, claims);
    observer->claims_recorded = TRUE;
    observer->claims = *claims;
    if (observer->routing)
        routing_update(observer->routing, claims);
}

static void on_claims(const Claims *claims, const GError *error G_GNUC_UNUSED, gpointer data) {
    Observer *observer = data;
    observer->asking = FALSE;
    if (claims)
        take_claims(observer, claims);
}

static gboolean ask_stack(gpointer data) {
    Observer *observer = data;
    if (observer->asking)
        return G_SOURCE_CONTINUE;
    const Claims *recent = claims_recent(observer->run->deployment);
    observer->asking = !recent;
    if (recent)
        take_claims(observer, recent);
    else
        claims_ask(observer->run->deployment, on_claims, observer);
    return G_SOURCE_CONTINUE;
}

static void note_acker(Observer *observer, const Acker *seen) {
    /* Until its own node has named the server, the next status brings it again. */
    const Node *node = g_hash_table_lookup(observer->servers, seen->server);
    if (!node)
        return;
    ARRAY_EACH(AckingNode, known, observer->ackers) {
        if (known->node != node || known->timeline != seen->timeline)
            continue;
        if (seen->called - known->called > LONGEST_SILENCE)
            known->began = seen->called;
        known->called = MAX(known->called, seen->called);
        return;
    }
    AckingNode first = {node, seen->timeline, seen->called, seen->called};
    g_array_append_val(observer->ackers, first);
}

static void take_status(Watched *watched, const NodeStatus *status) {
    Observer *observer = watched->observer;
    NodeView *view = &watched->view;
    const char *server = status->instance.state.server;
    g_assert(status->time >= view->time && status->instance.changes >= view->instance.changes);
    observer->lagged = observer_lagged(observer);
    view->time = status->time;
    view->instance = status->instance;
    view->instance.state.server = NULL;
    if (server && !g_hash_table_contains(observer->servers, server))
        g_hash_table_insert(observer->servers, g_strdup(server),
                            run_node(observer->run, watched->index));
    ARRAY_EACH(const Acker, acker, status->ackers) {
        view->acked = MAX(view->acked, acker->called);
        note_acker(observer, acker);
    }
    if (observer->tries)
        g_array_append_vals(observer->tries, status->tries->data, status->tries->len);
}

static void on_status(json_t *result, const GError *error, gpointer data) {
    Watched *watched = data;
    Run *run = watched->observer->run;
    watched->asking = NULL;
    if (!result) {
        run->failure = run->failure ?: g_error_copy(error);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    NodeStatus status = {0};
    fields_read(node_status_fields, &status, result, arena);
    take_status(watched, &status);
}

static gboolean ask_nodes(gpointer data) {
    Observer *observer = data;
    Run *run = observer->run;
    g_autoptr(Arena) arena = arena_new();
    for (guint i = 0; i < run->databases->len; i++) {
        Watched *watched = &observer->nodes[i];
        if (watched->asking)
            continue;
        LocalInstance local = observer_local(run, &observer->claims, i, arena);
        watched->asking = node_begin(run_node(run, i), OP_CLIENTS_STATUS,
                                     fields_write(local_instance_fields, &local, json_object()));
        call_then(watched->asking, STATUS_PATIENCE, on_status, watched);
    }
    rundir_flush(run->dir, run->failure ? NULL : &run->failure);
    observer->redraw(run);
    return G_SOURCE_CONTINUE;
}

Observer *observer_start(Run *run, const Claims *claims, void (*redraw)(const Run *run)) {
    Observer *observer = g_new(Observer, 1);
    *observer = (Observer){.run = run,
                           .redraw = redraw,
                           .routing = routing_new(run, observer, claims),
                           .servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .ackers = g_array_new(FALSE, FALSE, sizeof(AckingNode)),
                           .started = clock_now(),
                           .status_timer = loop_on_beat(STATUS_PERIOD, ask_nodes, observer)};
    for (guint i = 0; i < run->databases->len; i++)
        observer->nodes[i] = (Watched){.observer = observer, .index = i};
    observer->claims_timer =
        loop_on_beat(observer->routing ? ROUTING_PERIOD : CLAIMS_PERIOD, ask_stack, observer);
    take_claims(observer, claims);
    return observer;
}

void observer_free(Observer *observer) {
    claims_forget(observer->run->deployment, observer);
    loop_cancel(&observer->claims_timer);
    loop_cancel(&observer->status_timer);
    for (int i = 0; i < STACK_MAX_INSTANCES; i++)
        g_clear_pointer(&observer->nodes[i].asking, call_forget);
    g_clear_pointer(&observer->routing, routing_free);
    g_hash_table_unref(observer->servers);
    g_array_unref(observer->ackers);
    g_free(observer);
}

AckingNode observer_leader(const Observer *observer) {
    AckingNode leader = {0};
    ARRAY_EACH(const AckingNode, acker, observer->ackers) {
        if (acker->timeline > leader.timeline ||
            (acker->timeline == leader.timeline && acker->called > leader.called))
            leader = *acker;
    }
    return leader;
}

gboolean observer_taken_over(const Observer *observer, const AckingNode *leader, Micros since) {
    ARRAY_EACH(const AckingNode, acker, observer->ackers) {
        if (leader->node && acker->node != leader->node && acker->began > since &&
            acker->timeline >= leader->timeline)
            return TRUE;
    }
    return FALSE;
}

Micros observer_acked(const Observer *observer) {
    Micros newest = 0;
    for (guint i = 0; i < observer->run->databases->len; i++)
        newest = MAX(newest, observer->nodes[i].view.acked);
    return newest;
}

Micros observer_lagged(const Observer *observer) {
    for (guint i = 0; i < observer->run->databases->len; i++)
        if (clock_now() - MAX(observer->nodes[i].view.time, observer->started) > STATUS_OVERDUE)
            return clock_now();
    return observer->lagged;
}
