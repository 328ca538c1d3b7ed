/* `isolation`: the transaction checker's verdict, as one more invariant of the run. */
#include "checker/judge.h"
#include "checker/txn/check.h"
#include "checker/txn/run.h"

gboolean judge_isolation(Judge *judge, GError **error) {
    json_t *found = arena_json(judge->arena, txn_judge_run(judge->run->recording.dir, error));
    if (!found)
        return FALSE;
    judge->verdict->isolation = found;
    ExitStatus status = txn_report_status(found);
    if (status == STATUS_OK)
        return judge_rule(judge, INVARIANT_ISOLATION, RULING_HOLDS);
    if (status == STATUS_FAILED) {
        g_auto(GStrv) types = json_to_strv(json_at(found, "anomaly_types"));
        g_autofree char *list = g_strjoinv(", ", types);
        g_autofree char *text =
            g_strdup_printf("transactions were not %s: %s", json_text_at(found, "model"), list);
        return judge_adopt(judge, INVARIANT_ISOLATION, judge_violation(judge, text, NULL));
    }
    g_auto(GStrv) reasons = json_to_strv(json_at(found, "reasons"));
    for (char **reason = reasons; *reason; reason++)
        verdict_add_doubt(judge->verdict, DOUBT_INCOMPLETE, *reason);
    return judge_rule(judge, INVARIANT_ISOLATION, RULING_INCONCLUSIVE);
}
