/* What clients were told, each different error with its count and times. */
#include "checker/judge.h"

static int by_count(gconstpointer a, gconstpointer b) {
    return ORDER(((const ErrorCount *)b)->count, ((const ErrorCount *)a)->count);
}

void measure_errors(Judge *judge) {
    const Ledger *ledger = judge->run->ledger;
    GArray *errors = g_array_set_size(judge->verdict->errors, ledger->errors.list->len);
    for (guint i = 0; i < ledger->clients->len; i++)
        ARRAY_EACH(const Failure, failure, ledger_client(ledger, i)->failures) {
            ErrorCount *error = &g_array_index(errors, ErrorCount, failure->error);
            double at = judge_offset(judge, failure->replied);
            if (!error->count++) {
                const ClientError *told = errors_at(&ledger->errors, failure->error);
                error->sqlstate = judge_text(judge, told->sqlstate);
                error->message = judge_text(judge, told->message);
                error->first_s = error->last_s = at;
            }
            error->first_s = MIN(error->first_s, at);
            error->last_s = MAX(error->last_s, at);
        }
    g_array_sort(errors, by_count);
    g_array_set_size(errors, MIN(errors->len, MOST_LISTED));
}
