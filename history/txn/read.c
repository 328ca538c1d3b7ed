/* Finds the records of a history file. They need not be lines: an array may be all on one, and
 * EDN may be spread over many. One thread scans them, while another builds the history. */
#include "common/error.h"
#include "history/edn.h"
#include "history/source.h"
#include "history/txn/history.h"

/* A problem this near the window's end may only mean that a token was cut. */
#define CUT_MARGIN 8

typedef struct {
    gboolean started, edn;
    char closer;    /* of the array that holds the records, while inside it */
    gboolean first; /* no record has come yet */
    gboolean closed;
} Layout;

typedef enum { FOUND_RECORD, FOUND_END, FOUND_PROBLEM } Found;

/* JSON's first key is a string; EDN's is a keyword. */
static gboolean is_edn(Scan scan) {
    if (scan_peek(&scan) == '[')
        scan.at++;
    if (scan_peek(&scan) != '{')
        return TRUE;
    scan.at++;
    return scan_peek(&scan) != '"';
}

static void start(Layout *layout, Scan *scan) {
    *layout = (Layout){.started = TRUE, .edn = is_edn(*scan), .first = TRUE};
    char next = edn_peek(scan);
    if (next == '[' || next == '(')
        layout->closer = edn_sequence(scan);
}

/* Moves to the first byte of the next record, if there is one. */
static gboolean seek_record(Layout *layout, Scan *scan) {
    if (!layout->started)
        start(layout, scan);
    if (layout->closer) {
        scan->fresh = layout->first;
        layout->first = FALSE;
        if (!(layout->edn ? edn_more(scan, layout->closer) : scan_item(scan))) {
            layout->closer = 0;
            layout->closed = TRUE;
        }
    }
    (layout->edn ? edn_peek : scan_peek)(scan);
    if (layout->closed)
        return scan->at < scan->end && scan_fail(scan, "text follows the history");
    return scan->at < scan->end || layout->closer;
}

/* Small enough to stay in the cache on its way between the threads. */
enum { BATCH_RECORDS = 512, BATCH_ENTRIES = 16384, BATCHES = 4 };

typedef struct {
    TxnRecord records[BATCH_RECORDS];
    guint64 lines[BATCH_RECORDS];
    int count;
    Found last; /* what follows its records */
    GError *problem;
} RecordBatch;

typedef struct {
    const char *path;
    Source *source;
    SourceBlock window;
    gboolean ended;
    Layout layout;
    guint64 line; /* of the window's `at` */
    guint64 record_line;
    Atoms *atoms;
    GAsyncQueue *empty, *full; /* of RecordBatch */
    int refused;               /* atomic: no more records are wanted */
} TxnReader;

static Found refuse(const TxnReader *reader, const char *problem, guint64 noticed, GError **error) {
    g_autofree char *where = noticed == reader->record_line
                                 ? g_strdup("")
                                 : g_strdup_printf(", on line %" G_GUINT64_FORMAT, noticed);
    error_set(error, ERROR_INPUT, "%s:%" G_GUINT64_FORMAT ": malformed record: %s%s", reader->path,
              reader->record_line, problem, where);
    return FOUND_PROBLEM;
}

static guint64 line_at(const TxnReader *reader, const char *at) {
    const char *from = reader->window.data + reader->window.at;
    return reader->line + source_count_lines(from, (size_t)(at - from));
}

static gboolean extend(TxnReader *reader, GError **error) {
    GError *failure = NULL;
    reader->ended = !source_extend(reader->source, &reader->window, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static Found next_record(TxnReader *reader, TxnRecord *record, GError **error) {
    SourceBlock *window = &reader->window;
    for (;;) {
        Layout layout = reader->layout;
        Scan scan = scan_start(window->data + window->at, window->length - window->at);
        gboolean found = seek_record(&layout, &scan);
        const char *begin = scan.problem ? scan.problem_at : scan.at;
        if (found)
            txn_record_scan(record, &scan, layout.edn, reader->atoms);
        gboolean cut = scan.problem ? scan.end - scan.problem_at < CUT_MARGIN : !found;
        gboolean too_long = (scan.problem ? scan.problem_at : scan.at) - begin > SOURCE_MAX_LINE;
        if (cut && !too_long && !reader->ended) {
            if (!extend(reader, error))
                return FOUND_PROBLEM;
            continue;
        }
        reader->record_line = line_at(reader, begin);
        if (too_long)
            return refuse(reader, SOURCE_TOO_LONG, reader->record_line, error);
        if (scan.problem)
            return refuse(reader, scan.problem, line_at(reader, scan.problem_at), error);
        reader->line = reader->record_line + source_count_lines(begin, (size_t)(scan.at - begin));
        reader->layout = layout;
        window->at = (size_t)(scan.at - window->data);
        return found ? FOUND_RECORD : FOUND_END;
    }
}

static Found fill_batch(TxnReader *reader, RecordBatch *batch) {
    batch->count = 0;
    for (size_t entries = 0; batch->count < BATCH_RECORDS && entries < BATCH_ENTRIES;) {
        TxnRecord *record = &batch->records[batch->count];
        Found found = g_atomic_int_get(&reader->refused)
                          ? FOUND_END
                          : next_record(reader, record, &batch->problem);
        if (found != FOUND_RECORD)
            return found;
        batch->lines[batch->count++] = reader->record_line;
        entries += record->micros.count + record->elements.count;
    }
    return FOUND_RECORD;
}

static gpointer scan_records(gpointer data) {
    TxnReader *reader = data;
    for (Found last = FOUND_RECORD; last == FOUND_RECORD;) {
        RecordBatch *batch = g_async_queue_pop(reader->empty);
        last = batch->last = fill_batch(reader, batch);
        g_async_queue_push(reader->full, batch);
    }
    return NULL;
}

static gboolean add_batch(TxnHistory *history, RecordBatch *batch, const char *path,
                          GError **error) {
    for (int i = 0; i < batch->count; i++)
        if (!txn_history_add(history, &batch->records[i], (guint32)batch->lines[i], error))
            return error_context(error, "%s:%" G_GUINT64_FORMAT, path, batch->lines[i]);
    if (batch->problem)
        g_propagate_error(error, g_steal_pointer(&batch->problem));
    return batch->last != FOUND_PROBLEM;
}

static void batch_free(gpointer data) {
    RecordBatch *batch = data;
    for (int i = 0; i < BATCH_RECORDS; i++)
        txn_record_clear(&batch->records[i]);
    g_clear_error(&batch->problem);
    g_free(batch);
}

static gboolean read_records(TxnReader *reader, TxnHistory *history, GError **error) {
    g_autoptr(GAsyncQueue) empty = reader->empty = g_async_queue_new_full(batch_free);
    g_autoptr(GAsyncQueue) full = reader->full = g_async_queue_new();
    for (int i = 0; i < BATCHES; i++)
        g_async_queue_push(empty, g_new0(RecordBatch, 1));
    GThread *scanner = g_thread_new("scanner", scan_records, reader);
    gboolean ok = TRUE;
    for (Found last = FOUND_RECORD; last == FOUND_RECORD;) {
        RecordBatch *batch = g_async_queue_pop(full);
        ok = ok && add_batch(history, batch, reader->path, error);
        if (!ok)
            g_atomic_int_set(&reader->refused, TRUE);
        last = batch->last;
        g_async_queue_push(empty, batch);
    }
    g_thread_join(scanner);
    return ok;
}

static gboolean check_workload(const TxnHistory *history, const char *path, GError **error) {
    if (history->txns.count || !history->foreign_line)
        return TRUE;
    error_set(error, ERROR_INPUT, "%s:%u: this is another workload's operation, not a transaction",
              path, history->foreign_line);
    return error_hint(error, "only list-append and rw-register histories are read");
}

TxnHistory *txn_history_read(const char *path, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return NULL;
    g_autoptr(TxnHistory) history = txn_history_new();
    TxnReader reader = {.path = path, .source = source, .line = 1, .atoms = &history->atoms};
    gboolean whole = extend(&reader, error) && read_records(&reader, history, error) &&
                     check_workload(history, path, error);
    source_block_clear(&reader.window);
    txn_history_seal(history);
    return whole ? g_steal_pointer(&history) : NULL;
}
