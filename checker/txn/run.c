#include "checker/txn/run.h"

#include "checker/txn/check.h"
#include "history/txn/merge.h"

typedef struct {
    TxnHistory *history;
    TxnRecord record;
    guint32 line;
} Loader;

static gboolean load_line(const GString *line, gpointer data, GError **error) {
    Loader *loader = data;
    Scan scan = scan_start(line->str, line->len);
    txn_record_scan(&loader->record, &scan, FALSE, &loader->history->atoms);
    loader->line++;
    gboolean added = scan_finish(&scan)
                         ? txn_history_add(loader->history, &loader->record, loader->line, error)
                         : error_set(error, ERROR_INPUT, "%s", scan.problem);
    return added || error_context(error, TXN_MERGED_FILE ":%u", loader->line);
}

json_t *txn_judge_run(const char *run_dir, GError **error) {
    Loader loader = {.history = txn_history_new()};
    g_auto(TxnFolder) folder = {0};
    g_autoptr(GError) damage = NULL;
    if (!txn_merge_lines(run_dir, &folder, load_line, &loader, &damage)) {
        /* With a line missing, even the part before the damage may pair the wrong records. */
        g_ptr_array_add(folder.doubts, g_strdup(damage->message));
        txn_history_free(loader.history);
        loader.history = txn_history_new();
    }
    txn_record_clear(&loader.record);
    g_autoptr(TxnHistory) history = loader.history;
    txn_history_seal(history);
    TxnQuestion question = {.allowed = TRUE, .partial = folder.partial, .doubts = folder.doubts};
    /* Where no client said what it was promised, only what every level forbids is a violation. */
    question.model = txn_model_find(folder.model ? folder.model : "read-uncommitted", error);
    if (!question.model)
        return NULL;
    json_t *report = txn_check(history, &question);
    if (txn_report_status(report) == STATUS_INCONCLUSIVE && folder.last_error)
        json_object_set_new(report, "last_error", json_text(folder.last_error));
    return report;
}
