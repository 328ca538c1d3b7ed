#include "lab/explore/finding.h"

#include <math.h>

#include "checker/expect.h"
#include "checker/invariants.h"
#include "lab/explore/schedule.h"

/* A failure that comes only now and then needs more runs to rule a smaller schedule out. */
enum { TRIES_IF_FLAKY = 3 };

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
        *waiting |= trial->running > 0;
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

FindingSummary finding_summary(const ExploreFinding *finding, Arena *arena) {
    const ScheduleTrial *best = finding->best;
    return (FindingSummary){.invariant = invariant_table[finding->invariant].name,
                            .shrunk = finding->shrunk,
                            .steps = best->schedule,
                            .first_steps = finding->first->schedule,
                            .text = arena_take(arena, schedule_text(best->schedule, "; "), g_free),
                            .reproduced = best->hits[finding->invariant],
                            .of = best->measured,
                            .inconclusive = best->unclear,
                            .witness = best->witnesses[finding->invariant],
                            .found_s = round(finding->found_s),
                            .shrunk_s = finding->shrunk ? round(finding->shrunk_s) : NAN};
}

static json_t *expectations(const ScheduleTrial *trial) {
    json_t *expect = json_object();
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        gboolean always = trial->measured && trial->hits[id] == trial->measured;
        if (trial->witnesses[id].seen)
            json_put(expect, invariant_table[id].name,
                     json_string(expected_ruling_names[always ? EXPECT_VIOLATED : EXPECT_ANY]));
    }
    return expect;
}

char *finding_scenario(const ExploreFinding *finding, const json_t *head, const char *command) {
    const ScheduleTrial *best = finding->best;
    g_autofree char *rate = best->measured
                                ? g_strdup_printf("in %d of %d runs with fresh seeds",
                                                  best->hits[finding->invariant], best->measured)
                                : g_strdup("at a rate that was not measured");
    g_autoptr(json_t) keys =
        json_pack("{s:o}", "description",
                  json_sprintf("Found by pglab explore%s. It violated %s %s.",
                               finding->shrunk ? "" : ", and not fully shrunk",
                               invariant_table[finding->invariant].name, rate));
    json_object_update(keys, (json_t *)head);
    g_autoptr(json_t) expect = expectations(best);
    g_autofree char *scenario = schedule_scenario(best->schedule, keys, expect);
    g_autofree char *one_line = g_strdelimit(g_strdup(command), "\r\n", ' ');
    return g_strdup_printf("# %s\n%s", one_line, scenario);
}
