/* Finds the records of a history file. They need not be lines: an array may be all on one, and
 * EDN may be spread over many. */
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

typedef struct {
    const char *path;
    Source *source;
    SourceBlock window;
    gboolean ended;
    Layout layout;
    guint64 line; /* of the window's `at` */
    TxnRecord record;
    guint64 record_line;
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

static Found next_record(TxnReader *reader, Atoms *atoms, GError **error) {
    SourceBlock *window = &reader->window;
    for (;;) {
        Layout layout = reader->layout;
        Scan scan = scan_start(window->data + window->at, window->length - window->at);
        gboolean found = seek_record(&layout, &scan);
        const char *begin = scan.problem ? scan.problem_at : scan.at;
        if (found)
            txn_record_scan(&reader->record, &scan, layout.edn, atoms);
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

static gboolean read_records(TxnReader *reader, TxnHistory *history, GError **error) {
    Found found = extend(reader, error) ? FOUND_RECORD : FOUND_PROBLEM;
    while (found == FOUND_RECORD &&
           (found = next_record(reader, &history->atoms, error)) == FOUND_RECORD) {
        if (!txn_history_add(history, &reader->record, (guint32)reader->record_line, error))
            return error_context(error, "%s:%" G_GUINT64_FORMAT, reader->path, reader->record_line);
    }
    if (found != FOUND_END || history->txns.count || !history->foreign_line)
        return found == FOUND_END;
    error_set(error, ERROR_INPUT, "%s:%u: this is another workload's operation, not a transaction",
              reader->path, history->foreign_line);
    return error_hint(error, "only list-append and rw-register histories are read");
}

TxnHistory *txn_history_read(const char *path, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return NULL;
    g_autoptr(TxnHistory) history = txn_history_new();
    TxnReader reader = {.path = path, .source = source, .line = 1};
    gboolean whole = read_records(&reader, history, error);
    source_block_clear(&reader.window);
    txn_record_clear(&reader.record);
    txn_history_seal(history);
    return whole ? g_steal_pointer(&history) : NULL;
}
