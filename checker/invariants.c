#include "checker/invariants.h"

#include "checker/advice.h"
#include "checker/loads.h"
#include "common/text.h"

/* The user's own loads bring no invariant of their own. */
#define LEDGER STRV("ledger", "pgbench", "command")

const Invariant invariant_table[INVARIANT_COUNT] = {
    [INVARIANT_DURABILITY] = {"durability",
                              "every acknowledged write is there at the end, exactly once", LEDGER,
                              judge_durability, advise_on_loss},
    [INVARIANT_SINGLE_ACKER] = {"single_acker", "only one primary acknowledges writes at a time",
                                LEDGER, judge_single_acker, advise_on_split_brain},
    [INVARIANT_UNEXPECTED_ROW] = {"unexpected_row",
                                  "no failed or invented write is there at the end", LEDGER,
                                  judge_unexpected_rows, advise_on_unexpected_rows},
    [INVARIANT_RECOVERY] = {"recovery",
                            "after the last fault is healed, writes work again and keep working",
                            LEDGER, judge_recovery, advise_on_recovery},
    [INVARIANT_CONVERGENCE] =
        {"convergence", "the cluster ends whole: one primary, its standbys, and the same rows",
         LEDGER, judge_convergence, advise_on_convergence},
    [INVARIANT_ISOLATION] = {"isolation", "transactions keep to their isolation level",
                             STRV("list-append", "rw-register", "bank"), judge_isolation,
                             advise_on_isolation},
    [INVARIANT_ARCHIVE] = {"archive",
                           "a restore from the WAL archive has the writes that the cluster kept",
                           LEDGER, judge_archive, advise_on_archive},
    [INVARIANT_CHANGE_STREAM] =
        {"change_stream",
         "the consumer of a logical slot gets every write that is there at the end", STRV(LOAD_CDC),
         judge_change_stream, advise_on_change_stream},
};

const char *const *invariant_names(void) {
    static const char *names[INVARIANT_COUNT + 1];
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        names[id] = invariant_table[id].name;
    return names;
}

gboolean invariants_cover(const char *workload) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (g_strv_contains(invariant_table[id].workloads, workload))
            return TRUE;
    return FALSE;
}
