#include "checker/txn/check.h"

#include "checker/txn/witness.h"

static void analysis_clear(Analysis *analysis) {
    g_free(analysis->previous);
    g_free(analysis->next_write);
    g_free(analysis->set_aside);
    g_free(analysis->final_read);
    g_free(analysis->longest);
    g_free(analysis->seen);
    g_free(analysis->in_final);
    g_free(analysis->witness);
    g_free(analysis->sound);
    for (Anomaly anomaly = 0; anomaly < ANOMALY_COUNT; anomaly++) {
        for (Order order = 0; order < ORDER_COUNT; order++)
            g_clear_pointer(&analysis->findings[anomaly][order].cycle, g_array_unref);
    }
}

static gpointer check_reads(gpointer analysis) {
    analysis_check_reads(analysis);
    return NULL;
}

/* The names of the types found that the model forbids, or those that it allows. */
static json_t *types_found(const Analysis *analysis, const TxnModel *model, gboolean forbidden,
                           json_t *witnesses) {
    json_t *types = json_array();
    for (Anomaly anomaly = 0; anomaly < ANOMALY_COUNT; anomaly++) {
        for (Order order = 0; order < ORDER_COUNT; order++) {
            if (!analysis->findings[anomaly][order].count ||
                txn_model_forbids(model, anomaly, order) != forbidden)
                continue;
            g_autofree char *name = anomaly_name(anomaly, order);
            json_array_append_new(types, json_string(name));
            if (witnesses)
                witness_append(analysis, anomaly, order, witnesses);
        }
    }
    return types;
}

static json_t *find_doubts(const Analysis *analysis, const GPtrArray *given) {
    const TxnHistory *history = analysis->history;
    json_t *reasons = json_array();
    for (guint i = 0; given && i < given->len; i++)
        json_array_append_new(reasons, json_text(given->pdata[i]));
    gboolean read = FALSE;
    gboolean wrote = FALSE;
    for (Id op = 0; op < history->ops.count && !(read && wrote); op++) {
        Id value = history->ops.at[op].value;
        read |= analysis_read(analysis, op) != NO_ID;
        wrote |= value != NO_ID &&
                 (txn_of(history, op)->outcome == TXN_COMMITTED || analysis->seen[value]);
    }
    const char *lack = !history->txns.count ? "the history has no transactions"
                       : !read              ? "no transaction that committed read anything"
                       : !wrote             ? "no write is known to have committed"
                                            : NULL;
    if (lack)
        json_array_append_new(reasons, json_string(lack));
    return reasons;
}

static void add_counts(const Analysis *analysis, json_t *report) {
    const TxnHistory *history = analysis->history;
    json_int_t outcomes[3] = {0};
    json_int_t cancelled = 0;
    json_int_t set_aside = 0;
    for (Id txn = 0; txn < history->txns.count; txn++) {
        outcomes[history->txns.at[txn].outcome]++;
        cancelled += history->txns.at[txn].cancelled_sync;
        set_aside += analysis->set_aside[txn];
    }
    json_object_set_new(report, "transactions",
                        json_pack("{sI sI sI}", "ok", outcomes[TXN_COMMITTED], "fail",
                                  outcomes[TXN_ABORTED], "info", outcomes[TXN_UNKNOWN]));
    json_object_set_new(report, "cancelled_sync",
                        json_pack("{sI sI}", "commits", cancelled, "readers_set_aside", set_aside));
}

static void add_survey(const Analysis *analysis, json_t *report) {
    gboolean doubtful = json_array_size(json_object_get(report, "reasons")) > 0;
    json_t *satisfies = json_array();
    json_t *violates = json_array();
    for (const TxnModel *model = txn_models; model->name; model++) {
        g_autoptr(json_t) types = types_found(analysis, model, TRUE, NULL);
        if (json_array_size(types) || !doubtful)
            json_array_append_new(json_array_size(types) ? violates : satisfies,
                                  json_string(model->name));
    }
    json_object_set_new(report, "satisfies", satisfies);
    json_object_set_new(report, "violates", violates);
}

static const char *workload_name(const TxnHistory *history) {
    if (history->kind == TXN_UNDECIDED)
        return NULL;
    return history->audits.count        ? "bank"
           : history->kind == TXN_LISTS ? "list-append"
                                        : "rw-register";
}

/* With no invocations, the order of the completions may be stricter than real time was. What holds
 * in it holds; what is violated only in it is not known. Returns whether there was such a thing. */
static gboolean drop_real_time_findings(Analysis *analysis) {
    gboolean any = FALSE;
    for (int anomaly = 0; anomaly < ANOMALY_COUNT; anomaly++) {
        any |= analysis->findings[anomaly][ORDER_REALTIME].count > 0;
        analysis->findings[anomaly][ORDER_REALTIME].count = 0;
    }
    return any;
}

json_t *txn_check(const TxnHistory *history, const TxnQuestion *question) {
    Analysis analysis = {.history = history};
    analysis_trace_versions(&analysis);
    GThread *reads = analysis_aside(&analysis, check_reads);
    analysis_find_cycles(&analysis, question->survey || question->allowed ? NULL : question->model);
    analysis_join(reads);
    if (question->partial)
        analysis.findings[ANOMALY_GARBAGE_READ][ORDER_NONE].count = 0;
    gboolean untimed = history->no_invocations && drop_real_time_findings(&analysis);

    json_t *anomalies = json_array();
    json_t *types = types_found(&analysis, question->model, TRUE, anomalies);
    json_t *reasons = find_doubts(&analysis, question->doubts);
    if (untimed && question->model->order == ORDER_REALTIME)
        json_array_append_new(reasons, json_string("the history has no invocations, so the "
                                                   "real-time order is not known"));
    const char *verdict = json_array_size(types)     ? "violated"
                          : json_array_size(reasons) ? "inconclusive"
                                                     : "holds";
    json_t *report =
        json_pack("{ss ss ss? so so}", "verdict", verdict, "model", question->model->name,
                  "workload", workload_name(history), "reasons", reasons, "anomaly_types", types);
    add_counts(&analysis, report);
    if (question->survey)
        add_survey(&analysis, report);
    if (question->allowed)
        json_object_set_new(report, "allowed_types",
                            types_found(&analysis, question->model, FALSE, NULL));
    json_object_set_new(report, "anomalies", anomalies);
    analysis_clear(&analysis);
    return report;
}

ExitStatus txn_report_status(const json_t *report) {
    const char *verdict = json_text_at(report, "verdict");
    return g_str_equal(verdict, "holds")      ? STATUS_OK
           : g_str_equal(verdict, "violated") ? STATUS_FAILED
                                              : STATUS_INCONCLUSIVE;
}
