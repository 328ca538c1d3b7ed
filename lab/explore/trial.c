#include "lab/explore/trial.h"

struct Trials {
    GHashTable *by_schedule;
    int numbered;
};

static void trial_free(gpointer data) {
    ScheduleTrial *trial = data;
    json_decref(trial->schedule);
    ARRAY_EACH(Showing, showing, trial->showings) {
        g_free((char *)showing->witness.run_dir);
        g_free((char *)showing->real_witness.run_dir);
        json_decref(showing->cues);
    }
    g_array_unref(trial->showings);
    g_free(trial);
}

Trials *trials_new(void) {
    Trials *trials = g_new0(Trials, 1);
    trials->by_schedule = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, trial_free);
    return trials;
}

void trials_free(Trials *trials) {
    g_hash_table_unref(trials->by_schedule);
    g_free(trials);
}

ScheduleTrial *trials_get(Trials *trials, json_t *schedule) {
    g_autofree char *key = json_line(schedule);
    ScheduleTrial *trial = g_hash_table_lookup(trials->by_schedule, key);
    if (!trial) {
        trial = g_new(ScheduleTrial, 1);
        *trial = (ScheduleTrial){.schedule = json_incref(schedule),
                                 .showings = g_array_new(FALSE, FALSE, sizeof(Showing))};
        g_hash_table_insert(trials->by_schedule, g_steal_pointer(&key), trial);
    }
    return trial;
}

void trials_start(Trials *trials, ScheduleTrial *trial, Purpose purpose) {
    if (!trial->number)
        trial->number = ++trials->numbered;
    trial->started[purpose]++;
    trial->running[purpose]++;
}

Ruling trial_ruling(const Verdict *verdict) {
    return run_stalled(verdict) ? RULING_INCONCLUSIVE : verdict->ruling;
}

GArray *trial_failures(const Verdict *verdict) {
    GArray *failures = failures_of(verdict);
    return run_stalled(verdict) ? g_array_set_size(failures, 0) : failures;
}

static Showing *find_showing(const ScheduleTrial *trial, RunFailure failure) {
    ARRAY_EACH(Showing, showing, trial->showings) {
        if (failure_equal(showing->failure, failure))
            return showing;
    }
    return NULL;
}

const Showing *trial_showing(const ScheduleTrial *trial, RunFailure failure) {
    static const Showing unseen;
    return find_showing(trial, failure) ?: &unseen;
}

static ViolatingRun witness_of(const Verdict *verdict) {
    return (ViolatingRun){TRUE, verdict->seed, g_strdup(verdict->run_dir)};
}

static void note_failure(ScheduleTrial *trial, Purpose purpose, const Verdict *verdict,
                         json_t *cues, RunFailure failure) {
    if (!find_showing(trial, failure))
        ARRAY_ADD(Showing, trial->showings, failure, .witness = witness_of(verdict),
                  .cues = json_incref(cues),
                  .missed = verdict_caveat(verdict, CAVEAT_WAIT_MISSED) != NULL);
    Showing *showing = find_showing(trial, failure);
    showing->hits += purpose == PURPOSE_MEASURE;
    if (verdict->time == LAB_TIME_REAL && !showing->real_hits++)
        showing->real_witness = witness_of(verdict);
}

static void note_comparison(ScheduleTrial *trial, const GArray *failures, gboolean judged) {
    gboolean shown[SYMPTOM_COUNT] = {FALSE};
    ARRAY_EACH(const RunFailure, failure, failures) {
        shown[failure->symptom] = TRUE;
    }
    trial->other_judged += judged;
    for (Symptom symptom = 0; judged && symptom < SYMPTOM_COUNT; symptom++)
        trial->other_hits[symptom] += shown[symptom];
}

void trial_finish(ScheduleTrial *trial, Purpose purpose, const Verdict *verdict, json_t *cues) {
    g_autoptr(GArray) failures = trial_failures(verdict);
    gboolean judged = trial_ruling(verdict) != RULING_INCONCLUSIVE || failures->len;
    trial->running[purpose]--;
    if (purpose == PURPOSE_COMPARE) {
        note_comparison(trial, failures, judged);
        return;
    }
    trial->real_judged += verdict->time == LAB_TIME_REAL && judged;
    if (purpose == PURPOSE_MEASURE) {
        trial->measured++;
        trial->unclear += !judged;
    }
    ARRAY_EACH(const RunFailure, failure, failures) {
        note_failure(trial, purpose, verdict, cues, *failure);
    }
}

static int of_search(const int *counts) {
    return counts[PURPOSE_SEARCH] + counts[PURPOSE_SHRINK] + counts[PURPOSE_MEASURE];
}

int trial_runs(const ScheduleTrial *trial) {
    return of_search(trial->started);
}

int trial_running(const ScheduleTrial *trial) {
    return of_search(trial->running);
}
