#include "checker/ledger/judge.h"

#include <math.h>

static void set_outcome(Judge *judge, const char *invariant, const char *outcome) {
    json_object_set_new(json_at(judge->report, "invariants"), invariant, json_string(outcome));
}

void judge_holds(Judge *judge, const char *invariant) {
    set_outcome(judge, invariant, judge->doubtful ? "inconclusive" : "holds");
}

void judge_not_applicable(Judge *judge, const char *invariant) {
    set_outcome(judge, invariant, "not_applicable");
}

void judge_inconclusive(Judge *judge, const char *invariant, const char *reason) {
    set_outcome(judge, invariant, "inconclusive");
    if (reason)
        judge_reason(judge, reason);
}

void judge_violated(Judge *judge, const char *invariant, json_t *evidence, const char *text) {
    set_outcome(judge, invariant, "violated");
    json_object_set_new(evidence, "text", json_text(text));
    json_object_set_new(json_at(judge->report, "evidence"), invariant, evidence);
}

void judge_reason(Judge *judge, const char *reason) {
    json_t *reasons = json_at(judge->report, "reasons");
    if (!names_include(reasons, reason))
        list_add(reasons, json_text(reason));
}

void judge_count(Judge *judge, const char *path, guint64 count) {
    json_put(judge->report, path, json_integer((json_int_t)count));
}

json_t *json_seconds(Micros length) {
    double tenths = round((double)length / 1e5);
    return tenths == 0 ? json_integer(0) : json_real(tenths / 10);
}

json_t *judge_offset(const Judge *judge, Micros time) {
    return json_seconds(time - judge->run->origin);
}

json_t *judge_acker(const Judge *judge, guint16 server, guint32 timeline) {
    return json_pack("{so so}", "server", json_text(evidence_server_name(judge->run, server)),
                     "timeline", timeline ? json_integer(timeline) : json_null());
}

json_t *json_row_id(const Client *client, guint32 seq) {
    g_autofree char *id = g_strdup_printf("%s-%u", client->name, seq);
    return json_text(id);
}

void list_add(json_t *list, json_t *item) {
    if (json_array_size(list) < MOST_LISTED)
        json_array_append(list, item);
    json_decref(item);
}

void append_count(GString *text, guint64 count, const char *one, const char *many) {
    gssize start = (gssize)text->len;
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > start; at -= 3)
        g_string_insert_c(text, at, ',');
    const char *word = count == 1 ? one : many;
    if (*word)
        g_string_append_printf(text, " %s", word);
}
