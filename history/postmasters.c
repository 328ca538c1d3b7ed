#include "history/postmasters.h"

#include "history/recording.h"

/* Between the clocks of a cluster's machines. It bears on what is called a failover, and on no
 * invariant. */
#define LIKELY_SKEW SECONDS(2)

char *postmaster_sql(Micros ahead) {
    return g_strdup_printf(
        "coalesce(host(inet_server_addr()), 'local') || coalesce(':' || "
        "nullif(current_setting('port'), '5432'), '') || '@' || "
        "((extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint - (%" G_GINT64_FORMAT
        "))",
        ahead);
}

Micros postmaster_started(const char *server) {
    const char *at = strchr(server, '@');
    return at ? g_ascii_strtoll(at + 1, NULL, 10) : 0;
}

char *postmaster_address(const char *server) {
    return g_strndup(server, strcspn(server, "@"));
}

typedef struct {
    Micros started;
    const char *address;
    const char *instance; /* the first whose URL led to it, or NULL */
    gint64 timeline;      /* as a primary, or 0 */
    Micros first, last;   /* it ran at least between these */
    const char *node;
} Postmaster;

typedef struct {
    Arena *arena;
    GPtrArray *all;
    GHashTable *known; /* by the start, or else by the whole name */
} Postmasters;

static Postmaster *find(Postmasters *seen, const char *server) {
    const char *key = strchr(server, '@') ?: server;
    Postmaster *one = g_hash_table_lookup(seen->known, key);
    if (one)
        return one;
    one = arena_take(seen->arena, g_new(Postmaster, 1), g_free);
    *one = (Postmaster){.started = postmaster_started(server),
                        .address = arena_take(seen->arena, postmaster_address(server), g_free),
                        .first = TIME_NEVER};
    g_hash_table_insert(seen->known, g_strdup(key), one);
    g_ptr_array_add(seen->all, one);
    return one;
}

static void sight(Postmaster *one, gint64 timeline, Micros called, Micros replied) {
    one->timeline = MAX(one->timeline, timeline);
    one->first = MIN(one->first, replied);
    one->last = MAX(one->last, called);
}

static void sight_in_writes(Postmasters *seen, const Ledger *ledger) {
    g_autofree Postmaster **by_number = g_new(Postmaster *, ledger->servers.count + 1);
    for (guint i = 0; i < ledger->servers.count; i++)
        by_number[i] = find(seen, ledger->servers.texts[i].text);
    for (guint i = 0; i < ledger->clients->len; i++)
        ARRAY_EACH(const Write, write, ledger_client(ledger, i)->writes) {
            if (write->server != NAME_NONE)
                sight(by_number[write->server], write->timeline, write->called, write->replied);
        }
}

static gboolean names_server(const Event *event) {
    return (event->kind == EVENT_ROLE || event->kind == EVENT_DUMP ||
            event->kind == EVENT_TABLE_MISSING) &&
           event->instance.server;
}

static void sight_in_events(Postmasters *seen, const Events *events) {
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal); /* by instance */
    ARRAY_EACH(const Event, event, events->list) {
        Postmaster *one = names_server(event) ? find(seen, event->instance.server) : NULL;
        if (one) {
            sight(one, event->instance.timeline, event->time, event->time);
            one->instance = one->instance ?: event->node;
        }
        if (event->kind != EVENT_ROLE || !event->node)
            continue;
        Postmaster *before = g_hash_table_lookup(latest, event->node);
        if (before)
            before->last = MAX(before->last, event->instance.last_answer);
        g_hash_table_insert(latest, (char *)event->node, one);
    }
}

/* Whether it can be `earlier`, restarted. */
static gboolean follows(const Postmaster *one, const Postmaster *earlier) {
    return one->first > earlier->last && one->started > earlier->last - LIKELY_SKEW;
}

/* `holders` has the latest postmaster of each node so far. One that goes on with a timeline has the
 * same data, wherever it runs now: nothing was promoted. */
static const char *likely_node(const Postmaster *one, const GPtrArray *holders) {
    if (one->instance)
        return one->instance;
    const char *node = one->address;
    for (guint i = 0; i < holders->len; i++) {
        const Postmaster *earlier = holders->pdata[i];
        if (follows(one, earlier) && one->timeline && one->timeline == earlier->timeline)
            return earlier->node;
        if (follows(one, earlier) && g_str_equal(one->address, earlier->address))
            node = earlier->node;
    }
    return node;
}

static gboolean is_on_node(gconstpointer one, gconstpointer node) {
    return g_str_equal(((const Postmaster *)one)->node, node);
}

static int by_first(gconstpointer a, gconstpointer b) {
    return ORDER((*(Postmaster *const *)a)->first, (*(Postmaster *const *)b)->first);
}

/* Two that ran at the same time never get one name. */
static void name_nodes(Postmasters *seen) {
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    g_ptr_array_sort(seen->all, by_first);
    for (guint i = 0; i < seen->all->len; i++) {
        Postmaster *one = seen->all->pdata[i];
        guint holder = 0;
        one->node = likely_node(one, holders);
        gboolean held = g_ptr_array_find_with_equal_func(holders, one->node, is_on_node, &holder);
        if (held && follows(one, holders->pdata[holder]))
            g_ptr_array_remove_index(holders, holder);
        else if (held)
            one->node = arena_printf(seen->arena, "%.200s#%u", one->node, i + 1);
        g_ptr_array_add(holders, one);
    }
}

static char *node_of(const char *server, gpointer seen) {
    return g_strdup(find(seen, server)->node);
}

void recording_from_outside(Recording *run) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Postmasters seen = {run->arena, all, known};
    sight_in_writes(&seen, run->ledger);
    sight_in_events(&seen, &run->events);
    name_nodes(&seen);
    ledger_rename_servers(run->ledger, node_of, &seen);
    ARRAY_EACH(Event, event, run->events.list) {
        if (!names_server(event))
            continue;
        event->instance.server = find(&seen, event->instance.server)->node;
        event->node = event->node ?: event->instance.server;
    }
    ARRAY_EACH(NodeInfo, node, run->info.nodes) {
        node->address = node->name;
    }
}
