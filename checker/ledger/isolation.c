/* `isolation`: the transaction checker's verdict, as one more invariant of the run. */
#include "checker/ledger/judge.h"
#include "checker/txn/run.h"

gboolean judge_isolation(Judge *judge, GError **error) {
    GError *cause = NULL;
    json_t *found = txn_judge_run(judge->run->dir, json_at(judge->run->meta, "workload"), &cause);
    if (cause) {
        g_propagate_error(error, cause);
        return FALSE;
    }
    if (!found)
        return TRUE;
    json_put(judge->report, "isolation", found);
    const char *verdict = json_text_at(found, "verdict");
    if (g_strcmp0(verdict, "holds") == 0) {
        judge_holds(judge, "isolation");
    } else if (g_strcmp0(verdict, "violated") == 0) {
        g_auto(GStrv) types = json_to_strv(json_at(found, "anomaly_types"));
        g_autofree char *list = g_strjoinv(", ", types);
        g_autofree char *text =
            g_strdup_printf("transactions were not %s: %s", json_text_at(found, "model"), list);
        judge_violated(judge, "isolation", json_object(), text);
    } else {
        g_auto(GStrv) reasons = json_to_strv(json_at(found, "reasons"));
        for (char **reason = reasons; *reason; reason++)
            judge_reason(judge, *reason);
        judge_inconclusive(judge, "isolation", NULL);
    }
    return TRUE;
}
