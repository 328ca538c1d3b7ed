/* Which nodes' clients the faults leave with the cluster. */
#include "checker/ledger/service.h"

static void node_clear(gpointer data) {
    ClientNode *node = data;
    g_ptr_array_unref(node->writers);
    spans_clear(&node->cut_off);
}

static GArray *gather_nodes(const Ledger *ledger) {
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(ClientNode));
    g_array_set_clear_func(nodes, node_clear);
    for (guint i = 0; i < ledger->clients->len; i++) {
        Client *client = ledger_client(ledger, i);
        if (!client->writes->len)
            continue;
        /* The last node takes all the rest. */
        guint at = 0;
        while (at < MIN(nodes->len, MOST_INSTANCES - 1) &&
               !g_str_equal(g_array_index(nodes, ClientNode, at).name, client_node(client)))
            at++;
        if (at == nodes->len)
            ARRAY_ADD(ClientNode, nodes, client_node(client), g_ptr_array_new(), spans_new(0));
        g_ptr_array_add(g_array_index(nodes, ClientNode, at).writers, client);
    }
    return nodes;
}

static gboolean reaches(const GPtrArray *faults, const char *a, const char *b) {
    for (guint i = 0; i < faults->len; i++)
        if (fault_separates(faults->pdata[i], a, b))
            return FALSE;
    return TRUE;
}

static gboolean reaches_store(const Evidence *run, const GPtrArray *faults, const char *name) {
    guint members = 0, reached = 0;
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        members += node->control;
        reached += node->control && reaches(faults, name, node->name);
    }
    return 2 * reached > members;
}

static void mark_cut_off(const Evidence *run, GArray *nodes, const GPtrArray *faults, Span span) {
    guint standing[MOST_INSTANCES] = {0}, best = 0, i = 0;
    ARRAY_EACH(const ClientNode, node, nodes) {
        if (spans_cover(evidence_frozen(run, node->name), span.start, span.end))
            standing[i] = 0;
        else if (reaches_store(run, faults, node->name))
            standing[i] = MOST_INSTANCES + 1;
        else
            for (guint other = 0; other < nodes->len; other++)
                standing[i] +=
                    reaches(faults, node->name, g_array_index(nodes, ClientNode, other).name);
        best = MAX(best, standing[i]);
        i++;
    }
    for (i = 0; i < nodes->len; i++)
        if (standing[i] < best)
            spans_add(&g_array_index(nodes, ClientNode, i).cut_off, span.start, span.end);
}

typedef struct {
    Micros time;
    const TimedFault *fault;
    gboolean begins;
} FaultEdge;

static int compare_changes(gconstpointer a, gconstpointer b) {
    return ORDER(((const FaultEdge *)a)->time, ((const FaultEdge *)b)->time);
}

GArray *client_nodes_find(const Evidence *run) {
    GArray *nodes = gather_nodes(run->ledger);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(FaultEdge));
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault_is(fault, TRAIT_PARTS) || fault_freezes_nodes(fault)) {
            ARRAY_ADD(FaultEdge, changes, fault->applied, fault, TRUE);
            ARRAY_ADD(FaultEdge, changes, fault->lifting, fault, FALSE);
        }
    }
    g_array_sort(changes, compare_changes);
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    Micros since = 0;
    ARRAY_EACH(const FaultEdge, change, changes) {
        if (active->len && change->time > since)
            mark_cut_off(run, nodes, active, (Span){since, change->time});
        if (change->begins)
            g_ptr_array_add(active, (gpointer)change->fault);
        else
            g_ptr_array_remove_fast(active, (gpointer)change->fault);
        since = change->time;
    }
    return nodes;
}
