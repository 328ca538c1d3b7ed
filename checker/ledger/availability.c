/* When no write was acknowledged: by anyone, for good, and on each side of the cut. */
#include <math.h>

#include "checker/ledger/judge.h"

#define LONGEST_PAUSE SECONDS(1)

enum { MOST_SIDES = 16 };

/* The clients of the nodes that the partitions never part from each other. */
typedef struct {
    json_t *nodes;
    json_t *cut_off; /* from whom, in which partition */
    Spans acks, surviving;
} Side;

static json_t *percent_of_fault(const Evidence *run, Micros part) {
    Micros whole = spans_total(&run->faulty);
    return json_integer(whole ? llround(100.0 * (double)part / (double)whole) : 0);
}

static json_t *describe_gaps(const Judge *judge, Spans *acks) {
    const Evidence *run = judge->run;
    if (run->ledger->records) {
        spans_add(acks, run->start, run->start);
        spans_add(acks, run->end, run->end);
    }
    spans_finish(acks);
    json_t *gaps = json_array();
    Micros total = 0, longest = 0, in_faults = 0;
    for (guint i = 1; i < acks->list->len; i++) {
        Micros start = g_array_index(acks->list, Span, i - 1).end;
        Micros end = g_array_index(acks->list, Span, i).start;
        Micros in_fault = spans_within(&run->faulty, start, end);
        total += end - start;
        in_faults += in_fault;
        longest = MAX(longest, end - start);
        if (json_array_size(gaps) < 10 * MOST_LISTED)
            json_array_append_new(gaps,
                                  json_pack("{so so so}", "start_s", judge_offset(judge, start),
                                            "seconds", json_seconds(end - start),
                                            "percent_of_fault", percent_of_fault(run, in_fault)));
    }
    return json_pack("{so so so so}", "outage_s", json_seconds(total), "longest_gap_s",
                     json_seconds(longest), "percent_of_fault", percent_of_fault(run, in_faults),
                     "gaps", gaps);
}

/* pg-ha-lab names a client MODE-NODE. */
static const char *node_of(const Client *client) {
    const char *dash = strchr(client->name, '-');
    return client->node ? client->node : dash ? dash + 1 : client->name;
}

/* The set of "FAULT NODE" that partitions part from `node`. pg-ha-lab's cuts may name the nodes
 * otherwise than its clients do; then nothing is known, and each node is a side of its own. */
static json_t *find_cut_off(const Evidence *run, const char *node) {
    json_t *cut_off = json_object();
    for (guint number = 0; number < run->faults->len; number++) {
        const Fault *fault = &g_array_index(run->faults, Fault, number);
        size_t count = strcmp(fault->kind, "partition") == 0 ? json_array_size(fault->cuts) : 0;
        for (size_t i = 0; i < count; i++) {
            const char *from = fault_cut_end(fault, i, 0), *to = fault_cut_end(fault, i, 1);
            const char *other = strcmp(from, node) == 0 ? to : strcmp(to, node) == 0 ? from : NULL;
            g_autofree char *key = other ? g_strdup_printf("%u %s", number, other) : NULL;
            if (key)
                json_object_set_new(cut_off, key, json_true());
        }
    }
    if (!run->ours && !json_object_size(cut_off))
        json_object_set_new_nocheck(cut_off, node, json_true());
    return cut_off;
}

static Side *side_of(const Evidence *run, GArray *sides, const char *node) {
    g_autoptr(json_t) name = json_text(node);
    ARRAY_EACH(Side, side, sides) {
        if (names_include(side->nodes, json_string_value(name)))
            return side;
    }
    g_autoptr(json_t) cut_off = find_cut_off(run, node);
    guint i = 0;
    /* The last side takes all the rest. */
    while (i < MIN(sides->len, MOST_SIDES - 1) &&
           !json_equal(g_array_index(sides, Side, i).cut_off, cut_off))
        i++;
    if (i == sides->len) {
        Side side = {json_array(), json_incref(cut_off), spans_new(LONGEST_PAUSE),
                     spans_new(LONGEST_PAUSE)};
        g_array_append_val(sides, side);
    }
    Side *side = &g_array_index(sides, Side, i);
    size_t place = json_array_size(side->nodes);
    while (place && strcmp(json_string_value(json_array_get(side->nodes, place - 1)), node) > 0)
        place--;
    json_array_insert(side->nodes, place, name);
    return side;
}

static void side_clear(gpointer data) {
    Side *side = data;
    json_decref(side->nodes);
    json_decref(side->cut_off);
    spans_clear(&side->acks);
    spans_clear(&side->surviving);
}

static GArray *gather_sides(const Evidence *run) {
    GArray *sides = g_array_new(FALSE, FALSE, sizeof(Side));
    g_array_set_clear_func(sides, side_clear);
    for (guint i = 0; i < run->ledger->clients->len; i++) {
        const Client *client = ledger_client(run->ledger, i);
        if (!client->writes->len)
            continue;
        Side *side = side_of(run, sides, node_of(client));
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
    ARRAY_EACH(const Fault, fault, run->faults) {
        if (strcmp(fault->kind, "partition") == 0)
            return TRUE;
    }
    return FALSE;
}

/* {any, surviving}; the second is null without a final state. */
static json_t *describe_service(const Judge *judge, Spans *acks, Spans *surviving) {
    return json_pack("{so so}", "any", describe_gaps(judge, acks), "surviving",
                     judge->run->final_doubt ? json_null() : describe_gaps(judge, surviving));
}

void measure_availability(Judge *judge) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) sides = gather_sides(run);
    g_auto(Spans) acks = spans_new(LONGEST_PAUSE);
    g_auto(Spans) surviving = spans_new(LONGEST_PAUSE);
    json_t *listed = json_array();
    gboolean parted = sides->len > 1 && has_partition(run);
    ARRAY_EACH(Side, side, sides) {
        g_array_append_vals(acks.list, side->acks.list->data, side->acks.list->len);
        g_array_append_vals(surviving.list, side->surviving.list->data, side->surviving.list->len);
        if (!parted)
            continue;
        json_t *item = json_pack("{sO}", "nodes", side->nodes);
        json_object_update_new(item, describe_service(judge, &side->acks, &side->surviving));
        json_array_append_new(listed, item);
    }
    json_t *availability = describe_service(judge, &acks, &surviving);
    json_put(availability, "sides", listed);
    json_put(judge->report, "fault_seconds", json_seconds(spans_total(&run->faulty)));
    json_object_set(judge->report, "write_gaps", json_at(availability, "any.gaps"));
    json_put(judge->report, "availability", availability);
}
