#include "checker/invariants.h"

#include "checker/advice.h"
#include "checker/loads.h"
#include "common/text.h"

/* The user's own loads bring no invariant of their own. */
#define LEDGER STRV("ledger", "pgbench", "command")

const Invariant invariant_table[INVARIANT_COUNT] = {
    [INVARIANT_DURABILITY] = {"every acknowledged write is there at the end, exactly once", LEDGER,
                              judge_durability, advise_on_loss},
    [INVARIANT_SINGLE_ACKER] = {"only one primary acknowledges writes at a time", LEDGER,
                                judge_single_acker, advise_on_split_brain},
    [INVARIANT_UNEXPECTED_ROW] = {"no failed or invented write is there at the end", LEDGER,
                                  judge_unexpected_rows, advise_on_unexpected_rows},
    [INVARIANT_RECOVERY] = {"after the last fault is healed, writes work again and keep working",
                            LEDGER, judge_recovery, advise_on_recovery},
    [INVARIANT_CONVERGENCE] =
        {"the cluster ends whole: one primary, its standbys, and the same rows", LEDGER,
         judge_convergence, advise_on_convergence},
    [INVARIANT_ISOLATION] = {"transactions keep to their isolation level",
                             STRV("list-append", "rw-register", "bank"), judge_isolation,
                             advise_on_isolation},
    [INVARIANT_ARCHIVE] = {"a restore from the WAL archive has the writes that the cluster kept",
                           LEDGER, judge_archive, advise_on_archive},
    [INVARIANT_CHANGE_STREAM] =
        {"the consumer of a logical slot gets every write that is there at the end", STRV(LOAD_CDC),
         judge_change_stream, advise_on_change_stream},
};

gboolean invariants_cover(const char *workload) {
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (g_strv_contains(invariant_table[id].workloads, workload))
            return TRUE;
    return FALSE;
}
