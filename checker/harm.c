#include "checker/harm.h"

#include "common/array.h"

gboolean harm_overlaps(const TimedFault *fault, Span span) {
    return fault->began < span.end && fault->healed > span.start;
}

static gboolean strikes(const Evidence *run, const char *node, Span span, unsigned ignored) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (harm_overlaps(fault, span) && !fault_is(fault, ignored) && fault_names(fault, node) &&
            (!fault_has_cuts(fault) || fault_is(fault, TRAIT_ENDS)))
            return TRUE;
    }
    return FALSE;
}

gboolean harm_to_node(const Evidence *run, const char *node, Span span) {
    return strikes(run, node, span, TRAIT_STAGING | TRAIT_ON_STORE);
}

static gboolean separates(const Evidence *run, const char *a, const char *b, Span span,
                          unsigned traits) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (harm_overlaps(fault, span) && (!traits || fault_is(fault, traits)) &&
            fault_separates(fault, a, b))
            return TRUE;
    }
    return FALSE;
}

gboolean harm_to_link(const Evidence *run, const char *a, const char *b, Span span) {
    return separates(run, a, b, span, 0);
}

gboolean harm_cut_link(const Evidence *run, const char *a, const char *b, Span span) {
    return separates(run, a, b, span, TRAIT_PARTS);
}

/* Whether most members ran, reached `node`, and if `in_quorum`, reached most others too. */
static gboolean reaches_most(const Evidence *run, const char *node, Span span, gboolean in_quorum) {
    guint members = 0, reached = 0;
    ARRAY_EACH(const NodeInfo, member, run->info->nodes) {
        members += member->control;
        reached += member->control && !strikes(run, member->name, span, TRAIT_STAGING) &&
                   !harm_to_link(run, node, member->name, span) &&
                   (!in_quorum || reaches_most(run, member->name, span, FALSE));
    }
    return !members || 2 * reached > members;
}

gboolean harm_to_store(const Evidence *run, const char *node, Span span) {
    return !reaches_most(run, node, span, TRUE);
}

guint harm_to_peers(const Evidence *run, const char *node, Span span) {
    guint count = 0;
    ARRAY_EACH(const DumpedNode, peer, run->instances) {
        count += !g_str_equal(peer->name, node) &&
                 (harm_to_node(run, peer->name, span) || harm_to_link(run, node, peer->name, span));
    }
    return count;
}
