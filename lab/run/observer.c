#include "lab/run/observer.h"

#include "common/error.h"
#include "common/progress.h"

/* The lab's own route adds at most this to a takeover. A stack's own Service needs no haste. */
enum { ROUTING_PERIOD_MS = 250, PERIOD_MS = 500 };

#define STILL_ACKING SECONDS(2)
#define STATUS_TIMEOUT SECONDS(3)

struct Observer {
    Run *run;
    Claims claims;
    json_t *claimed; /* the last `claim` event */
    json_t *status;  /* of each database node */
    json_t *reigns;  /* "server timeline" to its newest entry */
    char *routed[STACK_MAX_INSTANCES];
    guint timer;
};

const Claims *observer_claims(const Observer *observer) {
    return &observer->claims;
}

char *observer_conninfo(const Run *run, const Claims *claims, guint i) {
    const char *address = claims->instances[i].address;
    return *address ? deployment_conninfo(run->deployment->login, address) : NULL;
}

static void record_claims(Observer *observer) {
    const Claims *claims = &observer->claims;
    g_autoptr(json_t) now =
        json_pack("{ss? s[] s[]}", "primary", claims->primary ? claims->primary->name : NULL,
                  "primaries", "synchronous");
    for (int i = 0; i < claims->count; i++) {
        if (claims->instances[i].primary)
            json_array_append_new(json_at(now, "primaries"),
                                  json_string(claims->instances[i].node->name));
        if (claims->instances[i].synchronous)
            json_array_append_new(json_at(now, "synchronous"),
                                  json_string(claims->instances[i].node->name));
    }
    if (json_equal(now, observer->claimed))
        return;
    rundir_event(observer->run->dir, "claim", json_incref(now));
    json_decref(observer->claimed);
    observer->claimed = g_steal_pointer(&now);
}

static void move_routes(Observer *observer) {
    Run *run = observer->run;
    const Claims *claims = &observer->claims;
    const Instance *primary = claims_primary(claims, NULL);
    const char *address = primary ? primary->address : NULL;
    Call *tries[STACK_MAX_INSTANCES] = {NULL};
    for (guint i = 0; i < run->databases->len; i++)
        if (g_strcmp0(observer->routed[i], address) != 0)
            tries[i] = node_begin_reach(run->databases->pdata[i], claims->sources[0].node->address,
                                        claims->sources[0].port, MILLIS(ROUTING_PERIOD_MS));
    for (guint i = 0; i < run->databases->len; i++) {
        Node *node = run->databases->pdata[i];
        g_autoptr(json_t) reach = tries[i] ? call_finish(tries[i], STATUS_TIMEOUT, NULL) : NULL;
        if (!json_is_true(json_at(reach, "reached")) ||
            !run->plan->route->follow(run->deployment, node, address, NULL))
            continue;
        g_free(observer->routed[i]);
        observer->routed[i] = g_strdup(address);
        rundir_event(
            run->dir, "route",
            json_pack("{ss ss?}", "node", node->name, "to", primary ? primary->node->name : NULL));
    }
}

static Micros called_of(const json_t *reign) {
    return json_integer_value(json_at(reign, "called"));
}

static void note_reigns(Observer *observer, const json_t *reigns) {
    for (size_t i = 0; i < json_array_size(reigns); i++) {
        json_t *reign = json_array_get(reigns, i);
        g_autofree char *key =
            g_strconcat(json_text_at(reign, "server"), " ", json_text_at(reign, "timeline"), NULL);
        if (called_of(reign) > called_of(json_object_get(observer->reigns, key)))
            json_object_set(observer->reigns, key, reign);
    }
}

static void ask_nodes(Observer *observer) {
    Run *run = observer->run;
    Call *calls[STACK_MAX_INSTANCES] = {NULL};
    for (guint i = 0; i < run->databases->len; i++) {
        g_autofree char *local = observer_conninfo(run, &observer->claims, i);
        calls[i] = node_begin(run->databases->pdata[i], "clients_status",
                              json_pack("{ss?}", "local", local));
    }
    for (guint i = 0; i < run->databases->len; i++) {
        g_autoptr(GError) error = NULL;
        json_t *status = call_finish(calls[i], STATUS_TIMEOUT, &error);
        note_reigns(observer, json_at(status, "reigns"));
        if (status)
            json_array_set_new(observer->status, i, status);
        else if (error->code == ERROR_FAILED && !run->failure)
            run->failure = g_steal_pointer(&error);
    }
}

const char *observer_role(const Observer *observer, guint i) {
    const char *role = json_text_at(json_array_get(observer->status, i), "instance.role");
    return role ? role : "down";
}

static const char *name_of(const Observer *observer, const char *server) {
    for (int i = 0; i < observer->claims.count; i++)
        if (g_str_equal(observer->claims.instances[i].address, server))
            return observer->claims.instances[i].node->name;
    return server;
}

static void draw(const Observer *observer) {
    const Run *run = observer->run;
    g_autoptr(GString) line = g_string_new("    ");
    if (run->until)
        g_string_append_printf(line, "%.0f s left | ",
                               IN_SECONDS(MAX(run->until - clock_now(), 0)));
    int ackers = 0;
    const char *key = NULL;
    json_t *reign = NULL;
    json_object_foreach (observer->reigns, key, reign) {
        if (clock_now() - called_of(reign) < STILL_ACKING)
            g_string_append_printf(line, "%s%s", ackers++ ? " AND " : "acking: ",
                                   name_of(observer, json_text_at(reign, "server")));
    }
    g_string_append(line, ackers ? " |" : "nobody acks |");
    for (guint i = 0; i < run->databases->len; i++)
        g_string_append_printf(line, "%s %s %s", i ? "," : "",
                               ((Node *)run->databases->pdata[i])->name,
                               observer_role(observer, i));
    progress_live("%s", line->str);
}

static gboolean routes_clients(const Run *run) {
    return !run->deployment->service && run->plan->route->follow;
}

static void look(Observer *observer) {
    Run *run = observer->run;
    Claims claims = {0};
    if (loop_interrupted())
        return;
    if (claims_get(run->deployment, &claims, NULL)) {
        observer->claims = claims;
        record_claims(observer);
        if (routes_clients(run))
            move_routes(observer);
    }
    ask_nodes(observer);
    rundir_flush(run->dir, run->failure ? NULL : &run->failure);
    draw(observer);
}

/* The pause counts from the end of a look, so that slow ones cannot starve the runner. */
static gboolean look_and_pause(gpointer data) {
    Observer *observer = data;
    look(observer);
    observer->timer =
        loop_after(MILLIS(routes_clients(observer->run) ? ROUTING_PERIOD_MS : PERIOD_MS),
                   look_and_pause, observer);
    return G_SOURCE_REMOVE;
}

Observer *observer_start(Run *run, const Claims *claims) {
    Observer *observer = g_new(Observer, 1);
    *observer =
        (Observer){.run = run, .claims = *claims, .status = json_array(), .reigns = json_object()};
    for (guint i = 0; i < run->databases->len; i++) {
        json_array_append_new(observer->status, json_object());
        observer->routed[i] = g_strdup(claims_primary(claims, NULL)->address);
    }
    look_and_pause(observer);
    return observer;
}

void observer_free(Observer *observer) {
    g_source_remove(observer->timer);
    for (int i = 0; i < STACK_MAX_INSTANCES; i++)
        g_free(observer->routed[i]);
    json_decref(observer->claimed);
    json_decref(observer->status);
    json_decref(observer->reigns);
    g_free(observer);
}

gboolean observer_acked(const Observer *observer, int i, Micros since) {
    for (size_t node = 0; node < json_array_size(observer->status); node++) {
        const json_t *reigns = json_at(json_array_get(observer->status, node), "reigns");
        for (size_t j = 0; (i < 0 || (size_t)i == node) && j < json_array_size(reigns); j++)
            if (called_of(json_array_get(reigns, j)) > since)
                return TRUE;
    }
    return FALSE;
}

guint observer_reigns(const Observer *observer) {
    return json_object_size(observer->reigns);
}

gint64 observer_highest_timeline(const Observer *observer) {
    gint64 highest = 0;
    const char *key = NULL;
    json_t *reign = NULL;
    json_object_foreach (observer->reigns, key, reign)
        highest = MAX(highest, g_ascii_strtoll(json_text_at(reign, "timeline"), NULL, 10));
    return highest;
}
