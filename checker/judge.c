#include "checker/judge.h"

#include "common/text.h"

gboolean judge_rule(Judge *judge, InvariantId id, Ruling ruling) {
    judge->verdict->invariants[id].ruling =
        ruling == RULING_HOLDS && judge->doubtful ? RULING_INCONCLUSIVE : ruling;
    return TRUE;
}

gboolean judge_adopt(Judge *judge, InvariantId id, Judgement judgement) {
    judge->verdict->invariants[id] = judgement;
    return judge_rule(judge, id, judgement.ruling);
}

gboolean judge_doubt(Judge *judge, InvariantId id, DoubtCode code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    verdict_add_doubt(judge->verdict, code, text);
    return judge_rule(judge, id, RULING_INCONCLUSIVE);
}

Judgement judge_violation(const Judge *judge, const char *text, json_t *evidence) {
    return (Judgement){.ruling = RULING_VIOLATED,
                       .text = judge_text(judge, text),
                       .evidence = arena_json(judge->arena, evidence)};
}

double tenths(Micros length) {
    return round((double)length / 1e5) / 10 + 0.0; /* never -0 */
}

double judge_offset(const Judge *judge, Micros time) {
    return tenths(time - judge->run->origin);
}

double judge_periods(const Judge *judge, const Spans *spans, GArray *periods) {
    ARRAY_EACH(const Span, span, spans->list) {
        if (periods->len < MOST_LISTED && tenths(span->end - span->start) > 0)
            ARRAY_ADD(Period, periods, judge_offset(judge, span->start),
                      tenths(span->end - span->start));
    }
    return tenths(spans_total(spans));
}

ServerTimeline judge_acker(const Judge *judge, guint16 server, guint32 timeline) {
    return (ServerTimeline){judge_text(judge, evidence_server_name(judge->run, server)),
                            timeline ? (gint64)timeline : -1};
}

const char *judge_row_id(const Judge *judge, const Client *client, guint32 seq) {
    return arena_printf(judge->arena, "%s-%u", client->name, seq);
}

const char *judge_text(const Judge *judge, const char *text) {
    return arena_text(judge->arena, text);
}

const char *judge_count(const Judge *judge, guint64 count, const char *one, const char *many) {
    return arena_take(judge->arena, text_count(count, one, many), g_free);
}

void evidence_add(json_t *list, const Field *fields, gconstpointer item) {
    if (json_array_size(list) < MOST_LISTED)
        json_array_append_new(list, fields_write(fields, item, json_object()));
}
