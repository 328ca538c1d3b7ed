/* A transaction history in any of its syntaxes, read, judged and printed. */
#include <sys/mman.h>
#include <unistd.h>

#include "checker/txn/check.h"
#include "report/txn_text.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    int file = memfd_create("history", 0);
    g_assert_true(write(file, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(TxnHistory) history = txn_history_read(path, NULL);
    close(file);
    if (!history)
        return 0;
    TxnQuestion question = {.model = txn_model_find("strict-serializable", NULL), .survey = TRUE};
    g_autoptr(json_t) report = txn_check(history, &question);
    g_autoptr(GString) text = g_string_new(NULL);
    txn_text_append(text, report);
    return 0;
}
