/* `single_acker`: no two reigns overlap. */
#include "checker/outside.h"

typedef struct {
    Span both;
    const Reign *earlier, *later;
} Overlap;

static ReignSummary describe_reign(const Judge *judge, const Reign *reign) {
    return (ReignSummary){.by = judge_acker(judge, reign->server, reign->timeline),
                          .acks = (gint64)reign->acks,
                          .first_ack_s = judge_offset(judge, reign->first_ack),
                          .last_ack_s = judge_offset(judge, reign->last_ack),
                          .last_called_s = judge_offset(judge, reign->last_call),
                          .first_acked = judge_row_id(judge, reign->first_client, reign->first_seq),
                          .last_called = judge_row_id(judge, reign->last_client, reign->last_seq)};
}

/* Lists the first few, and adds all of them to `all` unless that is NULL. */
static GArray *find_overlaps(const Evidence *run, const GArray *reigns, Spans *all) {
    GArray *overlaps = g_array_new(FALSE, FALSE, sizeof(Overlap));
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
            Span both = {later->first_ack, MIN(reign_until(earlier), reign_until(later))};
            if (all)
                spans_add(all, both.start, both.end);
            if (overlaps->len < MOST_LISTED)
                ARRAY_ADD(Overlap, overlaps, both, earlier, later);
        }
        g_ptr_array_set_size(active, (int)kept);
        g_ptr_array_add(active, later);
    }
    return overlaps;
}

static json_t *list_overlaps(const Judge *judge, const GArray *overlaps) {
    json_t *list = json_array();
    ARRAY_EACH(const Overlap, overlap, overlaps) {
        ReignSummary earlier = describe_reign(judge, overlap->earlier);
        ReignSummary later = describe_reign(judge, overlap->later);
        json_t *reigns = json_array();
        evidence_add(reigns, reign_fields, &earlier);
        evidence_add(reigns, reign_fields, &later);
        Period period = {judge_offset(judge, overlap->both.start),
                         tenths(overlap->both.end - overlap->both.start)};
        json_t *item = fields_write(period_fields, &period, json_object());
        json_put(item, "reigns", reigns);
        json_array_append_new(list, item);
    }
    return list;
}

/* Reigns can overlap without a moment of two ackers: the old one may come back after a silence. */
static Judgement describe_overlaps(Judge *judge, const GArray *of_reigns) {
    const Evidence *run = judge->run;
    g_autoptr(GArray) unbroken = reigns_between_pauses(run->ledger);
    g_autoptr(GArray) at_once = find_overlaps(run, unbroken, &judge->dual_acks);
    spans_finish(&judge->dual_acks);
    judge->verdict->dual_ack_s = judge_periods(judge, &judge->dual_acks, judge->verdict->dual_acks);

    const GArray *shown = at_once->len ? at_once : of_reigns;
    const Overlap *first = &g_array_index(shown, Overlap, 0);
    const char *a = evidence_server_name(run, first->earlier->server);
    const char *b = evidence_server_name(run, first->later->server);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!at_once->len)
        g_string_printf(
            text, "%s acknowledged writes again, on its old timeline, after %s had taken over", a,
            b);
    else if (g_str_equal(a, b))
        g_string_printf(text, "%s acknowledged writes on two timelines at once", a);
    else
        g_string_printf(text, "two primaries, %s and %s, acknowledged writes at once", a, b);
    if (judge->verdict->dual_ack_s > 0)
        g_string_append_printf(text, " for %.1f s", judge->verdict->dual_ack_s);
    Judgement violation = judge_violation(
        judge, text->str,
        json_pack("{so}", at_once->len ? "overlaps" : "comebacks", list_overlaps(judge, shown)));
    if (at_once->len)
        violation.where =
            arena_printf(judge->arena, "from %+.1f s", judge_offset(judge, first->both.start));
    return violation;
}

void measure_ackers(Judge *judge) {
    const Evidence *run = judge->run;
    Verdict *verdict = judge->verdict;
    gint64 unnamed = verdict_acks(verdict);
    ARRAY_EACH(const Reign, reign, run->reigns) {
        unnamed -= (gint64)reign->acks;
        if (verdict->reigns->len < MOST_LISTED) {
            ReignSummary summary = describe_reign(judge, reign);
            g_array_append_val(verdict->reigns, summary);
        }
    }
    verdict->dual_ack_s = 0;
    if (run->info->any_node_acks) {
        judge->single_acker.ruling = RULING_NOT_APPLICABLE;
        return;
    }
    g_autoptr(GArray) overlaps = find_overlaps(run, run->reigns, NULL);
    if (overlaps->len) {
        judge->single_acker = describe_overlaps(judge, overlaps);
    } else if (unnamed) {
        judge->single_acker.ruling = RULING_INCONCLUSIVE;
        verdict_add_doubt(
            verdict, DOUBT_INCOMPLETE,
            judge_count(judge, unnamed, "ack names no server", "acks name no server"));
    } else {
        judge->single_acker.ruling = RULING_HOLDS;
    }
}

gboolean judge_single_acker(Judge *judge, GError **error G_GNUC_UNUSED) {
    /* That these clients met only one says nothing of a primary that they were not led to. */
    if (judge->run->outside && judge->single_acker.ruling == RULING_HOLDS &&
        judge->verdict->two_primaries_s != 0)
        return judge_rule(judge, INVARIANT_SINGLE_ACKER, RULING_NOT_APPLICABLE);
    return judge_adopt(judge, INVARIANT_SINGLE_ACKER, judge->single_acker);
}
