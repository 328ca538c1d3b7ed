#include "lab/matrix/baseline.h"

#include <math.h>

#include "common/text.h"
#include "lab/matrix/tally.h"
#include "report/run/facts.h"

/* Below this chance, a higher rate is not put down to luck. */
#define SIGNIFICANT 0.05

/* A measure is worse when every run is beyond the baseline's worst, and the median also beyond the
 * baseline's by this factor and margin. The margins cover the fault's phase in a 10 s loop. */
static const struct {
    const char *name, *words;
    double factor, margin;
} measures[] = {
    {"lost_clean_acks", "lost acknowledged writes", 2, 50},
    {"dual_ack_seconds", "seconds with two ackers", 1.25, 5},
    {"takeover_s", "seconds to the takeover", 1.25, 5},
    {"longest_gap_s", "seconds of the longest outage", 1.25, 5},
};

/* A cell that cannot run lacks the names that its scenario would have chosen. */
static gboolean alike(const json_t *cell, const json_t *other) {
    for (const char *const *key = STRV("scenario", "stack", "site", "config"); *key; key++) {
        const char *name = json_text_at(cell, *key) ?: "";
        if (g_strcmp0(name, json_text_at(other, *key)) != 0 &&
            (*name || !json_at(cell, "unsupported")))
            return FALSE;
    }
    return TRUE;
}

/* The same cell; or else the only one that differs in its variant alone, as after an upgrade. */
static const json_t *counterpart(const json_t *cell, const json_t *matrix) {
    const json_t *similar = NULL;
    int count = 0;
    size_t index = 0;
    json_t *other = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, other) {
        if (!alike(cell, other))
            continue;
        if (json_equal(json_at(cell, "variant"), json_at(other, "variant")))
            return other;
        similar = other;
        count++;
    }
    return count == 1 ? similar : NULL;
}

gboolean baseline_check(const json_t *matrix, const json_t *baseline, GError **error) {
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, cell)
        if (facts_number(counterpart(cell, baseline), "judged") > 0)
            return TRUE;
    error_set(error, ERROR_INPUT, "the baseline has a verdict for none of this matrix's cells");
    return error_hint(error, "cells are matched by scenario, stack, site and config");
}

static double log_choose(double n, double k) {
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* Fisher's exact test, one-sided: the chance of `now` or more, if both had the same rate. */
static double chance(int now, int of_now, int before, int of_before) {
    int both = now + before;
    double sum = 0;
    for (int k = now; k <= MIN(both, of_now); k++)
        sum += exp(log_choose(of_now, k) + log_choose(of_before, both - k) -
                   log_choose(of_now + of_before, both));
    return sum;
}

/* Takes `text`. */
static void record(json_t *result, const char *list, const json_t *cell, json_t *text) {
    json_array_append_new(json_at(result, list),
                          json_pack("{s:o, s:o}", "cell", tally_identity(cell), "text", text));
}

static void compare_violations(json_t *result, const json_t *cell, const json_t *old) {
    int runs = (int)facts_number(cell, "judged");
    int old_runs = (int)facts_number(old, "judged");
    const char *invariant = NULL;
    json_t *count = NULL;
    json_object_foreach (json_at(cell, "violations"), invariant, count) {
        int now = (int)json_integer_value(count);
        int before =
            (int)json_integer_value(json_object_get(json_at(old, "violations"), invariant));
        if ((double)now / runs <= (double)before / old_runs)
            continue;
        gboolean reversed = before == 0 && now == runs;
        gboolean worse = reversed || chance(now, runs, before, old_runs) < SIGNIFICANT;
        record(result, worse ? "regressions" : "notes", cell,
               json_sprintf("%s is violated in %d of %d runs, against %d of %d%s", invariant, now,
                            runs, before, old_runs, worse ? "" : ": too few runs to tell"));
    }
}

static void compare_measures(json_t *result, const json_t *cell, const json_t *old) {
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        const json_t *now = json_object_get(json_at(cell, "measures"), measures[i].name);
        const json_t *before = json_object_get(json_at(old, "measures"), measures[i].name);
        double allowed = facts_number(before, "median") * measures[i].factor + measures[i].margin;
        if (now && before && facts_number(now, "min") > facts_number(before, "max") &&
            facts_number(now, "median") > allowed)
            record(result, "regressions", cell,
                   json_sprintf("%s rose from %.0f to %.0f at the median", measures[i].words,
                                facts_number(before, "median"), facts_number(now, "median")));
    }
}

void baseline_compare(json_t *matrix, const json_t *baseline) {
    json_t *result = json_pack("{s:[], s:[]}", "regressions", "notes");
    int compared = 0;
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, cell) {
        const json_t *old = counterpart(cell, baseline);
        gboolean had_verdict = facts_number(old, "judged") > 0;
        if (had_verdict && json_at(cell, "unsupported"))
            record(result, "regressions", cell, json_string("it ran before, and no longer can"));
        if (facts_number(cell, "judged") == 0)
            continue;
        if (!had_verdict) {
            record(result, "notes", cell, json_string("the baseline has no verdict for it"));
            continue;
        }
        compared++;
        compare_violations(result, cell, old);
        compare_measures(result, cell, old);
    }
    json_array_foreach (json_at(baseline, "cells"), index, cell)
        if (!counterpart(cell, matrix))
            record(result, "notes", cell, json_string("only the baseline has it"));
    json_object_set_new(result, "compared", json_integer(compared));
    json_object_set_new(matrix, "baseline", result);
}
