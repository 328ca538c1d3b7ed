#include "lab/explore/finding.h"

#include <math.h>

#include "lab/explore/schedule.h"

/* A failure that comes only now and then needs more runs to rule a smaller schedule out. */
enum { TRIES_IF_FLAKY = 3 };

static json_t *witness(const Finding *finding, const Trial *trial) {
    return json_object_get(trial->witnesses, finding->invariant);
}

static gboolean adopt_smaller(Finding *finding, Trials *trials) {
    for (int cut = 0; cut < SCHEDULE_CUTS; cut++) {
        g_autoptr(json_t) smaller = schedule_smaller(finding->best->schedule, cut);
        for (size_t i = 0; i < json_array_size(smaller); i++) {
            Trial *trial = trials_get(trials, json_array_get(smaller, i));
            if (witness(finding, trial)) {
                finding->best = trial;
                return TRUE;
            }
        }
    }
    return FALSE;
}

/* Looks for a schedule of this cut that needs a run, and notes whether any is being run. */
static gboolean try_cut(const Finding *finding, Trials *trials, int cut, Errand *errand,
                        gboolean *waiting) {
    const Trial *best = finding->best;
    int tries = trial_hits(best, finding->invariant) < best->measured ? TRIES_IF_FLAKY : 1;
    /* The seed sets the fault's phase, so the one that failed is the likeliest to fail again. */
    guint32 seed = json_integer_value(json_object_get(witness(finding, best), "seed"));
    g_autoptr(json_t) smaller = schedule_smaller(best->schedule, cut);
    for (size_t i = 0; i < json_array_size(smaller); i++) {
        Trial *trial = trials_get(trials, json_array_get(smaller, i));
        *waiting |= trial->running > 0;
        if (trial_runs(trial) < tries) {
            *errand = (Errand){trial, PURPOSE_SHRINK, seed + trial->started[PURPOSE_SHRINK]};
            return TRUE;
        }
    }
    return FALSE;
}

gboolean finding_advance(Finding *finding, Trials *trials, int repeat, Errand *errand) {
    while (adopt_smaller(finding, trials))
        ;
    gboolean waiting = FALSE;
    for (int cut = 0; cut < SCHEDULE_CUTS; cut++) {
        if (waiting)
            return FALSE;
        if (try_cut(finding, trials, cut, errand, &waiting))
            return TRUE;
    }
    /* The finest cut seldom succeeds, so measuring does not wait for it. */
    if (finding->best->started[PURPOSE_MEASURE] < repeat) {
        *errand = (Errand){finding->best, PURPOSE_MEASURE, 0};
        return TRUE;
    }
    finding->shrunk = !waiting && finding->best->measured >= repeat;
    return FALSE;
}

json_t *finding_to_json(const Finding *finding) {
    const Trial *best = finding->best;
    json_t *found =
        json_pack("{s:s, s:b, s:O, s:i, s:i, s:i, s:O, s:O, s:f}", "invariant", finding->invariant,
                  "shrunk", finding->shrunk, "steps", best->schedule, "reproduced",
                  trial_hits(best, finding->invariant), "of", best->measured, "inconclusive",
                  best->unclear, "witness", witness(finding, best), "first_steps",
                  finding->first->schedule, "found_s", round(finding->found_s));
    if (finding->shrunk)
        json_object_set_new(found, "shrunk_s", json_real(round(finding->shrunk_s)));
    return found;
}

static json_t *expectations(const Trial *trial) {
    json_t *expect = json_object();
    const char *invariant = NULL;
    json_t *seen = NULL;
    json_object_foreach (trial->witnesses, invariant, seen) {
        gboolean always = trial->measured && trial_hits(trial, invariant) == trial->measured;
        json_object_set_new(expect, invariant, json_string(always ? "violated" : "any"));
    }
    return expect;
}

char *finding_scenario(const Finding *finding, const json_t *head, const char *arguments) {
    const Trial *best = finding->best;
    g_autofree char *rate =
        best->measured ? g_strdup_printf("in %d of %d runs with fresh seeds",
                                         trial_hits(best, finding->invariant), best->measured)
                       : g_strdup("at a rate that was not measured");
    g_autoptr(json_t) keys = json_pack("{s:o}", "description",
                                       json_sprintf("Found by pglab explore%s. It violated %s %s.",
                                                    finding->shrunk ? "" : ", and not fully shrunk",
                                                    finding->invariant, rate));
    json_object_update(keys, (json_t *)head);
    g_autoptr(json_t) expect = expectations(best);
    g_autofree char *scenario = schedule_scenario(best->schedule, keys, expect);
    g_autofree char *one_line = g_strdelimit(g_strdup(arguments), "\r\n", ' ');
    return g_strdup_printf("# pglab run THIS_FILE %s --seed=%" JSON_INTEGER_FORMAT "\n%s", one_line,
                           json_integer_value(json_object_get(witness(finding, best), "seed")),
                           scenario);
}
