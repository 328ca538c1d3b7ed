/* `single_acker`: no two reigns overlap. */
#include "checker/ledger/judge.h"

static json_t *describe_reign(const Judge *judge, const Reign *reign) {
    json_t *item = judge_acker(judge, reign->server, reign->timeline);
    json_object_update_new(
        item, json_pack("{sI so so so so so}", "acks", (json_int_t)reign->acks, "first_ack_s",
                        judge_offset(judge, reign->first_ack), "last_ack_s",
                        judge_offset(judge, reign->last_ack), "first_acked",
                        json_row_id(reign->first_client, reign->first_seq), "last_called",
                        json_row_id(reign->last_client, reign->last_seq), "last_called_s",
                        judge_offset(judge, reign->last_call)));
    return item;
}

static void find_overlaps(const Judge *judge, const GArray *reigns, Spans *dual, json_t *overlaps) {
    const Evidence *run = judge->run;
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    ARRAY_EACH(Reign, later, reigns) {
        guint kept = 0;
        for (guint i = 0; i < active->len; i++) {
            Reign *earlier = active->pdata[i];
            if (earlier->last_call <= later->first_ack)
                continue;
            if (kept < NAMES_LIMIT) /* more at once than any cluster has prove nothing new */
                active->pdata[kept++] = earlier;
            if (!reigns_overlap(earlier, later, run->ledger->resolution))
                continue;
            Span both = {later->first_ack, MIN(earlier->last_ack, later->last_ack)};
            spans_add(dual, both.start, both.end);
            if (json_array_size(overlaps) < MOST_LISTED)
                list_add(overlaps,
                         json_pack("{so so s[oo]}", "start_s", judge_offset(judge, both.start),
                                   "seconds", json_seconds(both.end - both.start), "reigns",
                                   describe_reign(judge, earlier), describe_reign(judge, later)));
        }
        g_ptr_array_set_size(active, (int)kept);
        g_ptr_array_add(active, later);
    }
    spans_finish(dual);
}

static const char *server_of(const json_t *overlaps, size_t which) {
    const json_t *pair = json_at(json_array_get(overlaps, 0), "reigns");
    return json_text_at(json_array_get(pair, which), "server");
}

/* Reigns can overlap without a moment of two ackers: the old one may come back after a silence. */
static void report_overlaps(Judge *judge, json_t *of_reigns) {
    g_autoptr(GArray) spells = spells_from_ledger(judge->run->ledger);
    g_auto(Spans) dual = spans_new(0);
    g_autoptr(json_t) at_once = json_array();
    find_overlaps(judge, spells, &dual, at_once);
    json_put(judge->report, "dual_ack_seconds", json_seconds(spans_total(&dual)));

    json_t *shown = json_array_size(at_once) ? at_once : of_reigns;
    const char *a = server_of(shown, 0), *b = server_of(shown, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    if (shown == of_reigns)
        g_string_printf(
            text, "%s acknowledged writes again, on its old timeline, after %s had taken over", a,
            b);
    else if (strcmp(a, b) == 0)
        g_string_printf(text, "%s acknowledged writes on two timelines at once", a);
    else
        g_string_printf(text, "two primaries, %s and %s, acknowledged writes at once", a, b);
    if (spans_total(&dual) >= MILLIS(50))
        g_string_append_printf(text, " for %.1f s", IN_SECONDS(spans_total(&dual)));
    judge_violated(judge, "single_acker",
                   json_pack("{sO}", shown == at_once ? "overlaps" : "comebacks", shown),
                   text->str);
}

void judge_ackers(Judge *judge) {
    const Evidence *run = judge->run;
    json_t *reigns = json_array();
    json_int_t unnamed = json_integer_value(json_at(judge->report, "writes.ok")) +
                         json_integer_value(json_at(judge->report, "writes.late_ok"));
    ARRAY_EACH(const Reign, reign, run->reigns) {
        unnamed -= (json_int_t)reign->acks;
        if (json_array_size(reigns) < MOST_LISTED)
            list_add(reigns, describe_reign(judge, reign));
    }

    g_auto(Spans) dual = spans_new(0);
    g_autoptr(json_t) overlaps = json_array();
    gboolean applies = !json_is_true(json_at(run->meta, "any_node_acks"));
    if (applies)
        find_overlaps(judge, run->reigns, &dual, overlaps);
    judge_count(judge, "dual_ack_seconds", 0);
    json_put(judge->report, "reigns", reigns);

    if (!applies) {
        judge_not_applicable(judge, "single_acker");
    } else if (json_array_size(overlaps)) {
        report_overlaps(judge, overlaps);
    } else if (unnamed) {
        g_autoptr(GString) reason = g_string_new(NULL);
        append_count(reason, unnamed, "ack names no server", "acks name no server");
        judge_inconclusive(judge, "single_acker", reason->str);
    } else {
        judge_holds(judge, "single_acker");
    }
}
