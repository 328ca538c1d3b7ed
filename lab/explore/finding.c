#include "lab/explore/finding.h"

#include <math.h>

#include "checker/expect.h"
#include "checker/invariants.h"
#include "lab/explore/schedule.h"

/* A failure that comes only now and then needs more runs to rule a smaller schedule out. */
enum { TRIES_IF_FLAKY = 3 };

/* Nine tries miss a failure of one run in four less than one time in ten. */
enum { REAL_TRIES = 3, REAL_TRIES_IF_FLAKY = 9, REAL_TRIES_AT_ONCE = 3 };

static gboolean adopt_smaller(ExploreFinding *finding, Trials *trials) {
    for (int cut = 0; cut < SCHEDULE_CUTS; cut++) {
        g_autoptr(json_t) smaller = schedule_smaller(finding->best->schedule, cut);
        for (size_t i = 0; i < json_array_size(smaller); i++) {
            ScheduleTrial *trial = trials_get(trials, json_array_get(smaller, i));
            if (trial->witnesses[finding->invariant].seen) {
                finding->best = trial;
                return TRUE;
            }
        }
    }
    return FALSE;
}

/* Looks for a schedule of this cut that needs a run, and notes whether any is being run. */
static gboolean try_cut(const ExploreFinding *finding, Trials *trials, int cut, SearchJob *job,
                        gboolean *waiting) {
    const ScheduleTrial *best = finding->best;
    int tries = best->hits[finding->invariant] < best->measured ? TRIES_IF_FLAKY : 1;
    /* The seed sets the fault's phase, so the one that failed is the likeliest to fail again. */
    guint32 seed = best->witnesses[finding->invariant].seed;
    g_autoptr(json_t) smaller = schedule_smaller(best->schedule, cut);
    for (size_t i = 0; i < json_array_size(smaller); i++) {
        ScheduleTrial *trial = trials_get(trials, json_array_get(smaller, i));
        *waiting |= trial->running > trial->confirming;
        if (trial_runs(trial) < tries) {
            *job = (SearchJob){trial, PURPOSE_SHRINK, seed + trial->started[PURPOSE_SHRINK]};
            return TRUE;
        }
    }
    return FALSE;
}

gboolean finding_advance(ExploreFinding *finding, Trials *trials, int repeat, SearchJob *job) {
    while (adopt_smaller(finding, trials))
        ;
    gboolean waiting = FALSE;
    for (int cut = 0; cut < SCHEDULE_CUTS; cut++) {
        if (waiting)
            return FALSE;
        if (try_cut(finding, trials, cut, job, &waiting))
            return TRUE;
    }
    /* The finest cut seldom succeeds, so measuring does not wait for it. */
    if (finding->best->started[PURPOSE_MEASURE] < repeat) {
        *job = (SearchJob){finding->best, PURPOSE_MEASURE, 0};
        return TRUE;
    }
    finding->shrunk = !waiting && finding->best->measured >= repeat;
    return FALSE;
}

static gboolean always_failed(const ScheduleTrial *trial, InvariantId id) {
    return trial->measured && trial->hits[id] == trial->measured;
}

static gboolean seen_in_real_time(const ScheduleTrial *trial, InvariantId id) {
    return trial->real.witnesses[id].seen;
}

/* An inconclusive try is made up for, but not for ever. */
static gboolean lacks_tries(const ScheduleTrial *trial, int tries) {
    return trial->real.judged + trial->confirming < tries &&
           trial->started[PURPOSE_CONFIRM] < 2 * tries;
}

gboolean finding_confirm(ExploreFinding *finding, SearchJob *job) {
    InvariantId id = finding->invariant;
    int tries = always_failed(finding->best, id) ? REAL_TRIES : REAL_TRIES_IF_FLAKY;
    /* Shrinking may have left a schedule that only just fails, so the first gets its tries too. */
    ScheduleTrial *const trials[] = {finding->best, finding->first};
    for (size_t i = 0; i < G_N_ELEMENTS(trials) && !seen_in_real_time(trials[i], id); i++) {
        ScheduleTrial *trial = trials[i];
        if (lacks_tries(trial, i ? REAL_TRIES : tries) && trial->confirming < REAL_TRIES_AT_ONCE) {
            /* Every other one has the phase that failed. */
            int number = trial->started[PURPOSE_CONFIRM];
            *job = (SearchJob){trial, PURPOSE_CONFIRM,
                               trial->witnesses[id].seed + (number % 2 ? number : 0)};
            return TRUE;
        }
        if (trial->confirming)
            return FALSE;
    }
    finding->settled = TRUE;
    return FALSE;
}

const ScheduleTrial *finding_trial(const ExploreFinding *finding) {
    InvariantId id = finding->invariant;
    return !seen_in_real_time(finding->best, id) && seen_in_real_time(finding->first, id)
               ? finding->first
               : finding->best;
}

gboolean finding_is_real(const ExploreFinding *finding) {
    return seen_in_real_time(finding_trial(finding), finding->invariant);
}

static gboolean stands_shrunk(const ExploreFinding *finding) {
    return finding->shrunk && finding_trial(finding) == finding->best;
}

FindingSummary finding_summary(const ExploreFinding *finding, Arena *arena) {
    const ScheduleTrial *trial = finding_trial(finding);
    InvariantId id = finding->invariant;
    return (FindingSummary){.invariant = invariant_table[id].name,
                            .shrunk = stands_shrunk(finding),
                            .steps = trial->schedule,
                            .first_steps = finding->first->schedule,
                            .text = arena_take(arena, schedule_text(trial->schedule, "; "), g_free),
                            .reproduced = trial->hits[id],
                            .of = trial->measured,
                            .inconclusive = trial->unclear,
                            .real_time = {trial->real.hits[id], trial->real.judged},
                            .witness = finding_is_real(finding) ? trial->real.witnesses[id]
                                                                : trial->witnesses[id],
                            .found_s = round(finding->found_s),
                            .shrunk_s = stands_shrunk(finding) ? round(finding->shrunk_s) : NAN};
}

static json_t *expectations(const ScheduleTrial *trial) {
    json_t *expect = json_object();
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        gboolean confirmed =
            !trial->started[PURPOSE_CONFIRM] || trial->real.hits[id] == trial->real.judged;
        if (trial->witnesses[id].seen)
            json_put(
                expect, invariant_table[id].name,
                json_string(
                    expected_ruling_names[always_failed(trial, id) && confirmed ? EXPECT_VIOLATED
                                                                                : EXPECT_ANY]));
    }
    return expect;
}

char *finding_scenario(const ExploreFinding *finding, const json_t *head, const char *command) {
    const ScheduleTrial *trial = finding_trial(finding);
    InvariantId id = finding->invariant;
    g_autoptr(GString) rate = g_string_new("at a rate that was not measured");
    if (trial->measured)
        g_string_printf(rate, "in %d of %d runs with fresh seeds", trial->hits[id],
                        trial->measured);
    if (trial->started[PURPOSE_CONFIRM])
        g_string_append_printf(rate, " while skipping time, and in %d of %d in real time",
                               trial->real.hits[id], trial->real.judged);
    g_autoptr(json_t) keys =
        json_pack("{s:o}", "description",
                  json_sprintf("Found by pglab explore%s. It violated %s %s.",
                               stands_shrunk(finding) ? "" : ", and not fully shrunk",
                               invariant_table[id].name, rate->str));
    json_object_update(keys, (json_t *)head);
    g_autoptr(json_t) expect = expectations(trial);
    g_autofree char *scenario = schedule_scenario(trial->schedule, keys, expect);
    g_autofree char *one_line = g_strdelimit(g_strdup(command), "\r\n", ' ');
    return g_strdup_printf("# %s\n%s", one_line, scenario);
}
