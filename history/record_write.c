#include "history/record_write.h"

#include "common/json.h"

/* printf would cost as much as the rest of a record. */
static void append_number(GString *line, guint64 number, int least_digits) {
    char digits[24];
    int start = sizeof digits;
    for (; number || least_digits > 0; number /= 10, least_digits--)
        digits[--start] = (char)('0' + number % 10);
    g_string_append_len(line, digits + start, (gssize)sizeof digits - start);
}

static void add_text(GString *line, const char *key, const char *value) {
    if (value && *value)
        json_append_string(g_string_append(line, key), value);
}

void record_begin(GString *line, const RecordOut *record) {
    clock_append(g_string_assign(line, "{\"t\":\""), record->answered);
    g_string_append_c(line, '"');
    add_text(line, ",\"client\":", record->client);
    add_text(line, ",\"node\":", record->node);
    add_text(line, ",\"mode\":", record->mode);
    append_number(g_string_append(line, ",\"n\":"), record->number, 1);
    add_text(line, ",\"op\":", record->op);
    if (record->seq)
        append_number(g_string_append(line, ",\"seq\":"), record->seq, 1);
    add_text(line, ",\"result\":", record->result);
    add_text(line, ",\"server\":", record->server);
    gint64 timeline = record->timeline ? g_ascii_strtoll(record->timeline, NULL, 10) : 0;
    if (timeline > 0)
        append_number(g_string_append(line, ",\"timeline\":"), timeline, 1);
    Micros took = record->answered - record->called;
    append_number(g_string_append(line, ",\"ms\":"), took / 1000, 1);
    append_number(g_string_append_c(line, '.'), took % 1000, 3);
    add_text(line, ",\"warning\":", record->warning);
    add_text(line, ",\"err\":", record->error);
    add_text(line, ",\"sqlstate\":", record->sqlstate);
}

static void add_seen(GString *line, const char *key, const RecordSeen *seen, int count,
                     gboolean rows) {
    g_string_append(line, key);
    for (int i = 0; i < count; i++) {
        json_append_string(g_string_append(line, i ? "," : ""), seen[i].client);
        append_number(g_string_append_c(line, ':'), rows ? seen[i].rows : seen[i].highest, 1);
    }
    g_string_append_c(line, '}');
}

void record_add_read(GString *line, gboolean in_recovery, const RecordSeen *seen, int count) {
    g_string_append(line, in_recovery ? ",\"in_recovery\":true" : ",\"in_recovery\":false");
    add_seen(line, ",\"observed\":{", seen, count, FALSE);
    add_seen(line, ",\"counts\":{", seen, count, TRUE);
}

void record_end(GString *line) {
    g_string_append_c(line, '}');
}
