#include "suite/left_out.h"

#define MARK "left out: "

void left_out_add(Results *results, TestResult test, const char *why) {
    g_autofree char *reason = g_strconcat(MARK, why, NULL);
    results_skip(results, test, reason);
}

void left_out_explain(Results *results, guint first, const char *other_data) {
    int count = 0;
    gboolean any_core = FALSE;
    for (guint i = first; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        if (test->status == TEST_SKIPPED && test->reason && g_str_has_prefix(test->reason, MARK)) {
            count++;
            any_core |= !test->optional;
        }
    }
    g_autofree char *what = g_strdup_printf("%d test%s", count, count == 1 ? "" : "s");
    g_autofree char *why =
        other_data ? g_strdup_printf("the server may hold other data (%s); if nothing on it "
                                     "matters, pass --disposable",
                                     other_data)
                   : g_strdup("the server has things of the same names; the report says which");
    if (any_core)
        results_not_run(results, what, why);
    else if (count)
        results_note(results, "Left out %s, all Optional: %s.", what, why);
}
