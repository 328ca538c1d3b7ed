/* A transaction history in any of its syntaxes, read, judged and printed. */
#include "checker/txn/check.h"
#include "report/txn_text.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(TxnHistory) history = txn_history_read(input_file(data, size), NULL);
    if (!history)
        return 0;
    TxnQuestion question = {.model = txn_model_find("strict-serializable", NULL), .survey = TRUE};
    g_autoptr(json_t) report = txn_check(history, &question);
    g_autoptr(GString) text = g_string_new(NULL);
    txn_text_append(text, report);
    return 0;
}
