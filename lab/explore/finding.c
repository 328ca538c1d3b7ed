#include "lab/explore/finding.h"

#include <math.h>

#include "checker/expect.h"
#include "lab/explore/schedule.h"

/* A failure that comes only now and then needs more runs to rule a smaller schedule out. */
enum { TRIES_IF_FLAKY = 3 };

/* Nine tries miss a failure of one run in four less than one time in ten. */
enum { REAL_TRIES = 3, TRIES_TO_RULE_OUT = 9, REAL_TRIES_AT_ONCE = 3 };

/* A difference between the two sides counts if luck would give it no more often than this. */
#define MOST_CHANCE 0.05
enum { MOST_TRIES_TO_COMPARE = 20 };

ExploreFinding *finding_new(RunFailure failure, ScheduleTrial *trial, double now_s) {
    ExploreFinding *finding = g_new(ExploreFinding, 1);
    *finding = (ExploreFinding){failure, trial, trial, .also = json_array(), .found_s = now_s};
    return finding;
}

void finding_free(ExploreFinding *finding) {
    json_decref(finding->also);
    g_free(finding);
}

static const Showing *showing_in(const ExploreFinding *finding, const ScheduleTrial *trial) {
    return trial_showing(trial, finding->failure);
}

static json_t *smaller_schedules(const ExploreFinding *finding, ScheduleCut cut) {
    return schedule_smaller(finding->best->schedule, cut, showing_in(finding, finding->best)->cues);
}

static gboolean adopt_smaller(ExploreFinding *finding, Trials *trials) {
    for (ScheduleCut cut = 0; cut < SCHEDULE_CUTS; cut++) {
        g_autoptr(json_t) smaller = smaller_schedules(finding, cut);
        for (size_t i = 0; i < json_array_size(smaller); i++) {
            ScheduleTrial *trial = trials_get(trials, json_array_get(smaller, i));
            const Showing *showing = showing_in(finding, trial);
            /* A trigger that does not fire is only a longer wait. */
            if (showing->witness.seen && !(cut == CUT_TO_TRIGGER && showing->missed)) {
                finding->best = trial;
                return TRUE;
            }
        }
    }
    return FALSE;
}

/* Looks for a schedule of this cut that needs a run, and notes whether any is being run. */
static gboolean try_cut(const ExploreFinding *finding, Trials *trials, ScheduleCut cut,
                        SearchJob *job, gboolean *waiting) {
    const Showing *best = showing_in(finding, finding->best);
    int tries = best->hits < finding->best->measured ? TRIES_IF_FLAKY : 1;
    /* The seed sets the fault's phase, so the one that failed is the likeliest to fail again. */
    guint32 seed = best->witness.seed;
    g_autoptr(json_t) smaller = smaller_schedules(finding, cut);
    for (size_t i = 0; i < json_array_size(smaller); i++) {
        ScheduleTrial *trial = trials_get(trials, json_array_get(smaller, i));
        *waiting |= trial_running(trial) > 0;
        if (trial->started[PURPOSE_SHRINK] < tries) {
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
    for (ScheduleCut cut = 0; cut < SCHEDULE_CUTS; cut++) {
        if (try_cut(finding, trials, cut, job, &waiting))
            return TRUE;
        if (waiting)
            return FALSE;
    }
    if (finding->best->started[PURPOSE_MEASURE] < repeat) {
        *job = (SearchJob){finding->best, PURPOSE_MEASURE, 0};
        return TRUE;
    }
    finding->shrunk = finding->best->measured >= repeat;
    return FALSE;
}

static gboolean always_failed(const ScheduleTrial *trial, const Showing *showing) {
    return trial->measured && showing->hits == trial->measured;
}

/* An inconclusive try is made up for, but not for ever. */
static gboolean lacks_tries(const ScheduleTrial *trial, Purpose purpose, int judged, int tries) {
    return judged + trial->running[purpose] < tries && trial->started[purpose] < 2 * tries;
}

/* Every other one has the phase that failed. */
static SearchJob next_try(const ExploreFinding *finding, ScheduleTrial *trial, Purpose purpose) {
    int number = trial->started[purpose];
    return (SearchJob){trial, purpose,
                       showing_in(finding, trial)->witness.seed + (number % 2 ? number : 0)};
}

/* Fisher's exact test: were both sides alike, how often would all the hits be among our runs? */
static double chance_of_none(int hits, int own_runs, int other_runs) {
    double chance = 1;
    for (int i = 0; i < hits; i++)
        chance *= (double)(own_runs - i) / (own_runs + other_runs - i);
    return chance;
}

int finding_tries_to_compare(const ExploreFinding *finding, int repeat) {
    /* If the budget left no time to measure it, its one sighting is all that is known. */
    int runs = MAX(finding->best->measured, 1);
    int hits = finding->best->measured ? showing_in(finding, finding->best)->hits : 1;
    for (int tries = repeat; tries <= MAX(repeat, MOST_TRIES_TO_COMPARE); tries++)
        if (chance_of_none(hits, runs, tries) <= MOST_CHANCE)
            return tries;
    return 0;
}

Comparison finding_compare(ExploreFinding *finding, ScheduleTrial *trial, int tries,
                           SearchJob *job) {
    if (trial->other_hits[finding->failure.symptom]) {
        finding->shared = trial;
        finding->settled = TRUE;
        return COMPARISON_IS_OVER;
    }
    if (lacks_tries(trial, PURPOSE_COMPARE, trial->other_judged, tries)) {
        *job = next_try(finding, trial, PURPOSE_COMPARE);
        return COMPARISON_WANTS_RUN;
    }
    return trial->other_judged < tries && trial->running[PURPOSE_COMPARE] ? COMPARISON_WAITS
                                                                          : COMPARISON_IS_OVER;
}

static gboolean seen_in_real_time(const ExploreFinding *finding, const ScheduleTrial *trial) {
    return showing_in(finding, trial)->real_hits > 0;
}

gboolean finding_confirm(ExploreFinding *finding, SearchJob *job) {
    int tries = always_failed(finding->best, showing_in(finding, finding->best))
                    ? REAL_TRIES
                    : TRIES_TO_RULE_OUT;
    /* Shrinking may have left a schedule that only just fails, so the first gets its tries too. */
    ScheduleTrial *const trials[] = {finding->best, finding->first};
    for (size_t i = 0; i < G_N_ELEMENTS(trials) && !seen_in_real_time(finding, trials[i]); i++) {
        ScheduleTrial *trial = trials[i];
        if (lacks_tries(trial, PURPOSE_CONFIRM, trial->real_judged, i ? REAL_TRIES : tries) &&
            trial->running[PURPOSE_CONFIRM] < REAL_TRIES_AT_ONCE) {
            *job = next_try(finding, trial, PURPOSE_CONFIRM);
            return TRUE;
        }
        if (trial->running[PURPOSE_CONFIRM])
            return FALSE;
    }
    finding->settled = TRUE;
    return FALSE;
}

const ScheduleTrial *finding_trial(const ExploreFinding *finding) {
    if (finding->shared)
        return finding->shared;
    return !seen_in_real_time(finding, finding->best) && seen_in_real_time(finding, finding->first)
               ? finding->first
               : finding->best;
}

gboolean finding_is_real(const ExploreFinding *finding) {
    return !finding->shared && !finding->pending &&
           seen_in_real_time(finding, finding_trial(finding));
}

static gboolean stands_shrunk(const ExploreFinding *finding) {
    return finding->shrunk && finding_trial(finding) == finding->best;
}

FindingSummary finding_summary(const ExploreFinding *finding, Arena *arena) {
    const ScheduleTrial *trial = finding_trial(finding);
    const Showing *showing = showing_in(finding, trial);
    Symptom symptom = finding->failure.symptom;
    return (FindingSummary){.invariant = symptom_names()[symptom],
                            .cause = finding->failure.cause,
                            .shrunk = stands_shrunk(finding),
                            .steps = trial->schedule,
                            .first_steps = finding->first->schedule,
                            .also = finding->also,
                            .text = arena_take(arena, schedule_text(trial->schedule, "; "), g_free),
                            .reproduced = showing->hits,
                            .of = trial->measured,
                            .inconclusive = trial->unclear,
                            .real_time = {showing->real_hits, trial->real_judged},
                            .against = {trial->other_hits[symptom], trial->other_judged},
                            .witness =
                                showing->real_hits ? showing->real_witness : showing->witness,
                            .found_s = round(finding->found_s),
                            .shrunk_s = stands_shrunk(finding) ? round(finding->shrunk_s) : NAN};
}

static void add_expectation(json_t *expect, const ScheduleTrial *trial, Symptom symptom) {
    gboolean seen = FALSE, sure = FALSE;
    ARRAY_EACH(const Showing, showing, trial->showings) {
        if (showing->failure.symptom != symptom)
            continue;
        seen = TRUE;
        sure |= always_failed(trial, showing) &&
                (!trial->started[PURPOSE_CONFIRM] || showing->real_hits == trial->real_judged);
    }
    const char *name = symptom_names()[symptom];
    if (seen && symptom < INVARIANT_COUNT) {
        json_put(expect, name,
                 json_string(expected_ruling_names[sure ? EXPECT_VIOLATED : EXPECT_ANY]));
    } else if (seen) {
        g_autofree char *figure = g_strconcat(FINDINGS_FIGURE, name, NULL);
        if (!json_at(expect, "figures"))
            json_put(expect, "figures", json_object());
        json_object_set_new(json_at(expect, "figures"), figure,
                            json_pack("{si}", "at_least", sure));
    }
}

char *finding_scenario(const ExploreFinding *finding, const json_t *head, const char *command) {
    const ScheduleTrial *trial = finding_trial(finding);
    const Showing *showing = showing_in(finding, trial);
    Symptom symptom = finding->failure.symptom;
    g_autoptr(GString) rate = g_string_new("at a rate that was not measured");
    if (trial->measured)
        g_string_printf(rate, "in %d of %d runs with fresh seeds", showing->hits, trial->measured);
    if (trial->started[PURPOSE_CONFIRM])
        g_string_append_printf(rate, " while skipping time, and in %d of %d in real time",
                               showing->real_hits, trial->real_judged);
    g_autoptr(json_t) keys =
        json_pack("{s:o}", "description",
                  json_sprintf("Found by pglab explore%s. It %s %s %s.",
                               stands_shrunk(finding) ? "" : ", and not fully shrunk",
                               symptom < INVARIANT_COUNT ? "violated" : "showed",
                               symptom_names()[symptom], rate->str));
    json_object_update(keys, (json_t *)head);
    g_autoptr(json_t) expect = json_object();
    for (Symptom each = 0; each < SYMPTOM_COUNT; each++)
        add_expectation(expect, trial, each);
    g_autofree char *scenario = schedule_scenario(trial->schedule, keys, expect);
    g_autofree char *one_line = g_strdelimit(g_strdup(command), "\r\n", ' ');
    return g_strdup_printf("# %s\n%s", one_line, scenario);
}
