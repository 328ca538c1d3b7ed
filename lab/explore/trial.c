#include "lab/explore/trial.h"

struct Trials {
    GHashTable *by_schedule;
    int numbered;
};

static void trial_free(gpointer data) {
    ScheduleTrial *trial = data;
    json_decref(trial->schedule);
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        g_free((char *)trial->witnesses[id].run_dir);
        g_free((char *)trial->real.witnesses[id].run_dir);
    }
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
        *trial = (ScheduleTrial){.schedule = json_incref(schedule)};
        g_hash_table_insert(trials->by_schedule, g_steal_pointer(&key), trial);
    }
    return trial;
}

void trials_start(Trials *trials, ScheduleTrial *trial, Purpose purpose) {
    if (!trial->number)
        trial->number = ++trials->numbered;
    trial->started[purpose]++;
    trial->running++;
    trial->confirming += purpose == PURPOSE_CONFIRM;
}

Ruling trial_ruling(const Verdict *verdict) {
    return run_stalled(verdict) ? RULING_INCONCLUSIVE : verdict->ruling;
}

gboolean trial_violates(const Verdict *verdict, InvariantId id) {
    return !run_stalled(verdict) && verdict->invariants[id].ruling == RULING_VIOLATED;
}

static void keep_first(ViolatingRun *witness, const Verdict *verdict) {
    if (!witness->seen)
        *witness = (ViolatingRun){TRUE, verdict->seed, g_strdup(verdict->run_dir)};
}

void trial_finish(ScheduleTrial *trial, Purpose purpose, const Verdict *verdict) {
    gboolean real = verdict->time == LAB_TIME_REAL;
    trial->running--;
    trial->confirming -= purpose == PURPOSE_CONFIRM;
    trial->real.judged += real && trial_ruling(verdict) != RULING_INCONCLUSIVE;
    if (purpose == PURPOSE_MEASURE) {
        trial->measured++;
        trial->unclear += trial_ruling(verdict) == RULING_INCONCLUSIVE;
    }
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        if (!trial_violates(verdict, id))
            continue;
        trial->hits[id] += purpose == PURPOSE_MEASURE;
        trial->real.hits[id] += real;
        keep_first(&trial->witnesses[id], verdict);
        if (real)
            keep_first(&trial->real.witnesses[id], verdict);
    }
}

int trial_runs(const ScheduleTrial *trial) {
    return trial->started[PURPOSE_SEARCH] + trial->started[PURPOSE_SHRINK] +
           trial->started[PURPOSE_MEASURE];
}
