#include "lab/check_history.h"

#include <stdio.h>

#include "checker/txn/check.h"
#include "report/txn_text.h"

ExitStatus check_history_print(const json_t *report, gboolean json) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (json) {
        g_autofree char *document = json_pretty(report);
        g_string_printf(text, "%s\n", g_strchomp(document));
    } else {
        txn_text_append(text, report);
    }
    fputs(text->str, stdout);
    return txn_report_status(report);
}

ExitStatus check_history(const char *path, const char *model, gboolean json) {
    g_autoptr(GError) error = NULL;
    TxnQuestion question = {.model = txn_model_find(model ? model : "strict-serializable", &error),
                            .survey = !model};
    g_autoptr(TxnHistory) history = question.model ? txn_history_read(path, &error) : NULL;
    if (!history)
        return error_report(error);
    g_autoptr(json_t) report = txn_check(history, &question);
    return check_history_print(report, json);
}
