/* The gaps between acks, taken as they come: of all clients, and on each side of the cut. */
#include "checker/judge.h"
#include "common/text.h"

#define LONGEST_PAUSE SECONDS(1)

enum { MOST_SIDES = 16, MOST_GAPS = 10 * MOST_LISTED };

/* The clients of the nodes that the partitions never part from each other. */
typedef struct {
    GPtrArray *nodes;
    char *cut_off; /* from whom, in which partition */
    Spans acks, surviving;
} PartitionSide;

static gint64 percent_of_fault(const Evidence *run, Micros part) {
    Micros whole = spans_total(&run->faulty);
    return whole ? llround(100.0 * (double)part / (double)whole) : 0;
}

static GapSummary describe_gaps(const Judge *judge, Spans *acks) {
    const Evidence *run = judge->run;
    if (run->ledger->records) {
        spans_add(acks, run->start, run->start);
        spans_add(acks, run->end, run->end);
    }
    spans_finish(acks);
    GArray *gaps = arena_array(judge->arena, sizeof(Gap));
    Micros total = 0, longest = 0, in_faults = 0;
    for (guint i = 1; i < acks->list->len; i++) {
        Micros start = g_array_index(acks->list, Span, i - 1).end;
        Micros end = g_array_index(acks->list, Span, i).start;
        Micros in_fault = spans_within(&run->faulty, start, end);
        total += end - start;
        in_faults += in_fault;
        longest = MAX(longest, end - start);
        if (gaps->len < MOST_GAPS)
            ARRAY_ADD(Gap, gaps, judge_offset(judge, start), tenths(end - start),
                      percent_of_fault(run, in_fault));
    }
    return (GapSummary){.known = TRUE,
                        .outage_s = tenths(total),
                        .longest_gap_s = tenths(longest),
                        .percent_of_fault = percent_of_fault(run, in_faults),
                        .gaps = gaps};
}

static gboolean is_listed(const Evidence *run, const char *name) {
    ARRAY_EACH(const NodeInfo, node, run->info->nodes) {
        if (g_str_equal(node->name, name))
            return TRUE;
    }
    return FALSE;
}

/* Whom each partition parts from `node`. Nothing is known of a node that neither they nor run.json
 * name, so it is a side of its own. */
static char *find_cut_off(const Evidence *run, const char *node) {
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    guint number = 0;
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        number++;
        ARRAY_EACH(const NamePair, cut, fault_is(fault, TRAIT_PARTS) ? fault->event->cuts : NULL) {
            gboolean from_here = g_str_equal(cut->from, node);
            if (from_here || (g_str_equal(cut->to, node) && !fault_cuts(fault, node, cut->from)))
                g_ptr_array_add(others,
                                g_strdup_printf("%u %s", number, from_here ? cut->to : cut->from));
        }
    }
    if (!others->len && !is_listed(run, node))
        return g_strdup(node);
    g_ptr_array_sort(others, text_compare);
    g_ptr_array_add(others, NULL);
    return g_strjoinv("\n", (char **)others->pdata);
}

static PartitionSide *side_of(const Evidence *run, GArray *sides, const char *node) {
    ARRAY_EACH(PartitionSide, side, sides) {
        if (g_ptr_array_find_with_equal_func(side->nodes, node, g_str_equal, NULL))
            return side;
    }
    g_autofree char *cut_off = find_cut_off(run, node);
    guint i = 0;
    /* The last side takes all the rest. */
    while (i < MIN(sides->len, MOST_SIDES - 1) &&
           !g_str_equal(g_array_index(sides, PartitionSide, i).cut_off, cut_off))
        i++;
    if (i == sides->len)
        ARRAY_ADD(PartitionSide, sides, g_ptr_array_new(), g_steal_pointer(&cut_off),
                  spans_new(LONGEST_PAUSE), spans_new(LONGEST_PAUSE));
    PartitionSide *side = &g_array_index(sides, PartitionSide, i);
    g_ptr_array_add(side->nodes, (char *)node);
    return side;
}

static void side_clear(gpointer data) {
    PartitionSide *side = data;
    g_ptr_array_unref(side->nodes);
    g_free(side->cut_off);
    spans_clear(&side->acks);
    spans_clear(&side->surviving);
}

static GArray *gather_sides(const Evidence *run) {
    GArray *sides = g_array_new(FALSE, FALSE, sizeof(PartitionSide));
    g_array_set_clear_func(sides, side_clear);
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        if (!client->writes->len)
            continue;
        PartitionSide *side = side_of(run, sides, client_node(client));
        ARRAY_EACH(const Write, write, client->writes) {
            if (!write_is_clean_ack(write))
                continue;
            spans_add(&side->acks, write->replied, write->replied);
            if (evidence_kept(run, client, write))
                spans_add(&side->surviving, write->replied, write->replied);
        }
    }
    return sides;
}

static gboolean has_partition(const Evidence *run) {
    ARRAY_EACH(const TimedFault, fault, run->faults) {
        if (fault_is(fault, TRAIT_PARTS))
            return TRUE;
    }
    return FALSE;
}

/* Without a final state, nothing is known of what survived. */
static SideGaps describe_side(const Judge *judge, Spans *acks, Spans *surviving) {
    return (SideGaps){.any = describe_gaps(judge, acks),
                      .surviving = judge->run->final_doubt ? (GapSummary){0}
                                                           : describe_gaps(judge, surviving)};
}

void measure_availability(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) sides = gather_sides(run);
    g_auto(Spans) acks = spans_new(LONGEST_PAUSE);
    g_auto(Spans) surviving = spans_new(LONGEST_PAUSE);
    gboolean parted = sides->len > 1 && has_partition(run);
    ARRAY_EACH(PartitionSide, side, sides) {
        g_array_append_vals(acks.list, side->acks.list->data, side->acks.list->len);
        g_array_append_vals(surviving.list, side->surviving.list->data, side->surviving.list->len);
        if (!parted)
            continue;
        SideGaps gaps = describe_side(judge, &side->acks, &side->surviving);
        g_ptr_array_sort(side->nodes, text_compare);
        g_ptr_array_add(side->nodes, NULL);
        gaps.nodes = arena_strv(judge->arena, g_strdupv((char **)side->nodes->pdata));
        g_array_append_val(judge->verdict->sides, gaps);
    }
    judge->verdict->availability = describe_side(judge, &acks, &surviving);
}
