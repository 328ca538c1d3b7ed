#include "history/ledger/record.h"

/* The fields that only decide what kind of record it is. */
typedef struct {
    ScanText t, op, result;
    gboolean has_seq;
} Words;

static inline guint32 scan_count(Scan *scan) {
    gint64 value = scan_integer(scan);
    if (G_UNLIKELY(value < 0 || value >= G_MAXUINT32))
        scan_fail(scan, "out of range");
    return (guint32)value;
}

static inline Micros scan_milliseconds(Scan *scan) {
    /* Most calls take under 10 ms, which pglab writes as in "ms":0.412} */
    const guchar *at = (const guchar *)scan->at;
    if (scan->end - scan->at > 5 && at[1] == '.' && (at[5] == '}' || at[5] == ',') &&
        MAX(MAX(at[0] ^ '0', at[2] ^ '0'), MAX(at[3] ^ '0', at[4] ^ '0')) <= 9) {
        scan->at += 5;
        return (at[0] - '0') * 1000 + (at[2] - '0') * 100 + (at[3] - '0') * 10 + (at[4] - '0');
    }
    double ms = scan_number(scan);
    if (G_LIKELY(ms >= 0 && ms < 1e12))
        return (Micros)(ms * 1000 + 0.5);
    return scan_fail(scan, "out of range");
}

/* Takes `"NAME":` and the byte before it if they come next, as they did in an earlier map. */
SCAN_INLINE gboolean scan_same_key(Scan *scan, ScanText earlier) {
    const char *lead = earlier.text - 2;
    size_t length = earlier.length + 4;
    if (length < 8 || (size_t)(scan->end - scan->at) < length || *scan->at != ',' ||
        lead[length - 1] != ':')
        return FALSE;
    for (size_t at = 0; at + 8 < length; at += 8)
        if (memcmp(scan->at + at, lead + at, 8) != 0)
            return FALSE;
    if (memcmp(scan->at + length - 8, lead + length - 8, 8) != 0)
        return FALSE;
    scan->at += length;
    return TRUE;
}

/* Nearly every map lists the writers of the one before, so each key is first guessed. */
static void scan_entries(Scan *scan, gboolean is_count, Record *record, RecordEntries *entries) {
    size_t first = entries->count, count = first;
    size_t back = entries->last_map <= G_MAXUINT8 ? entries->last_map : 0;
    for (scan_object(scan);; count++) {
        if (G_UNLIKELY(count == entries->capacity)) {
            entries->capacity = MAX(256, 2 * count);
            entries->at = g_renew(RecordEntry, entries->at, entries->capacity);
        }
        RecordEntry *entry = &entries->at[count];
        if (count > first && back && scan_same_key(scan, (entry - back)->writer)) {
            *entry = (RecordEntry){(entry - back)->writer, .is_count = is_count, .back = back};
        } else {
            *entry = (RecordEntry){.is_count = is_count};
            if (!scan_key(scan, &entry->writer))
                break;
        }
        entry->value = scan_count(scan);
    }
    entries->count = count;
    entries->last_map = count - first;
    record->entries += count - first;
}

SCAN_INLINE void scan_field(Scan *scan, ScanText key, Record *record, Words *words,
                            RecordEntries *entries) {
    if (scan_null(scan))
        return;
    if (SCAN_IS(key, "t"))
        words->t = scan_string(scan);
    else if (SCAN_IS(key, "n"))
        record->n = scan_count(scan);
    else if (SCAN_IS(key, "ms"))
        record->took = scan_milliseconds(scan);
    else if (SCAN_IS(key, "op"))
        words->op = scan_string(scan);
    else if (SCAN_IS(key, "seq")) {
        record->seq = scan_count(scan);
        words->has_seq = TRUE;
    } else if (SCAN_IS(key, "client"))
        record->client = scan_string(scan);
    else if (SCAN_IS(key, "result"))
        words->result = scan_string(scan);
    else if (SCAN_IS(key, "server"))
        record->server = scan_string(scan);
    else if (SCAN_IS(key, "mode"))
        scan_string(scan);
    else if (SCAN_IS(key, "node"))
        record->node = scan_string(scan);
    else if (SCAN_IS(key, "timeline"))
        record->timeline = scan_count(scan);
    else if (SCAN_IS(key, "err"))
        record->error = scan_string(scan);
    else if (SCAN_IS(key, "sqlstate"))
        record->sqlstate = scan_string(scan);
    else if (SCAN_IS(key, "warning"))
        record->warned = scan_string(scan).length > 0;
    else if (SCAN_IS(key, "in_recovery"))
        record->in_recovery = scan_boolean(scan);
    else if (SCAN_IS(key, "observed") || SCAN_IS(key, "counts"))
        scan_entries(scan, key.text[0] == 'c', record, entries);
    else
        scan_skip(scan);
}

/* Takes a field if it comes next, spelled as `lead`, such as ,"seq": */
SCAN_INLINE gboolean scan_if_next(Scan *scan, const char *lead, Record *record, Words *words) {
    size_t length = strlen(lead);
    if ((size_t)(scan->end - scan->at) < length || memcmp(scan->at, lead, length) != 0)
        return FALSE;
    scan->at += length;
    scan_field(scan, (ScanText){lead + 2, length - 4}, record, words, NULL);
    return TRUE;
}

/* Both labs write their fields in this order, and guessing a key is much faster than reading it. */
SCAN_INLINE void scan_usual_start(Scan *scan, Record *record, Words *words) {
    if (!scan_if_next(scan, "{\"t\":", record, words)) {
        scan_object(scan);
        return;
    }
    scan_if_next(scan, ",\"client\":", record, words);
    scan_if_next(scan, ",\"node\":", record, words);
    scan_if_next(scan, ",\"mode\":", record, words);
    scan_if_next(scan, ",\"n\":", record, words);
    scan_if_next(scan, ",\"op\":", record, words);
    scan_if_next(scan, ",\"seq\":", record, words);
    scan_if_next(scan, ",\"result\":", record, words);
    scan_if_next(scan, ",\"server\":", record, words);
    scan_if_next(scan, ",\"timeline\":", record, words);
    scan_if_next(scan, ",\"ms\":", record, words);
}

static gboolean has(ScanText text, const char *part) {
    return text.length && memmem(text.text, text.length, part, strlen(part));
}

static inline gboolean read_result(const Words *words, Record *record) {
    ScanText result = words->result;
    if (SCAN_IS(result, "ok"))
        record->result = RESULT_OK;
    else if (SCAN_IS(result, "ok_warning"))
        record->result = RESULT_WARNING;
    else if (SCAN_IS(result, "fail"))
        record->result = RESULT_FAIL;
    else if (SCAN_IS(result, "info"))
        record->result = RESULT_INFO;
    else if (SCAN_IS(result, "late_ok") || SCAN_IS(result, "late_err")) {
        record->result = SCAN_IS(result, "late_ok") ? RESULT_LATE_OK : RESULT_INFO;
        record->late = TRUE;
    } else
        return FALSE;
    return TRUE;
}

static inline RecordKind kind_of(const Words *words, Record *record) {
    if (!words->op.text && !record->client.text && !words->has_seq)
        return RECORD_NOISE;
    if (!words->t.length || !record->client.length || !words->op.text || !words->op.length ||
        timestamp_parse(words->t.text, words->t.length, &record->replied) != words->t.length)
        return RECORD_DAMAGED;
    gboolean has_result = read_result(words, record);
    if (SCAN_IS(words->op, "write"))
        return has_result && words->has_seq ? RECORD_WRITE : RECORD_DAMAGED;
    if (SCAN_IS(words->op, "read"))
        return has_result ? RECORD_READ : RECORD_DAMAGED;
    if (SCAN_IS(words->op, "start"))
        return RECORD_START;
    if (SCAN_IS(words->op, "stop"))
        return RECORD_STOP;
    if (!has_result)
        record->result = RESULT_OK;
    return SCAN_IS(words->op, "connect") || SCAN_IS(words->op, "setup") ? RECORD_CONNECT
                                                                        : RECORD_DAMAGED;
}

RecordKind record_of_unreadable(const SourceLine *line, const char *key) {
    Scan scan = scan_start(line->text, line->length);
    if (scan_peek(&scan) != '{' && !memchr(line->text, 0, line->length) &&
        !has((ScanText){line->text, line->length}, key))
        return RECORD_NOISE;
    scan_skip(&scan);
    return line->torn || (scan.problem && scan.problem_at == scan.end) ? RECORD_CUT_OFF
                                                                       : RECORD_DAMAGED;
}

void record_scan(const SourceLine *line, Record *record, RecordEntries *entries) {
    *record = (Record){.n = -1};
    Words words = {0};
    Scan scan = scan_start(line->text, line->length);
    ScanText key;
    scan_usual_start(&scan, record, &words);
    while (scan_key(&scan, &key))
        scan_field(&scan, key, record, &words, entries);
    if (scan_finish(&scan))
        record->kind = kind_of(&words, record);
    else
        record->kind = record_of_unreadable(line, "\"op\":");
}
