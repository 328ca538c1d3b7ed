#include "lab/explore/trial.h"

struct Trials {
    GHashTable *by_schedule;
    int numbered;
};

static void trial_free(gpointer data) {
    Trial *trial = data;
    json_decref(trial->schedule);
    json_decref(trial->hits);
    json_decref(trial->witnesses);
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

Trial *trials_get(Trials *trials, json_t *schedule) {
    g_autofree char *key = json_line(schedule);
    Trial *trial = g_hash_table_lookup(trials->by_schedule, key);
    if (!trial) {
        trial = g_new(Trial, 1);
        *trial = (Trial){json_incref(schedule), .hits = json_object(), .witnesses = json_object()};
        g_hash_table_insert(trials->by_schedule, g_steal_pointer(&key), trial);
    }
    return trial;
}

void trials_start(Trials *trials, Trial *trial, Purpose purpose) {
    if (!trial->number)
        trial->number = ++trials->numbered;
    trial->started[purpose]++;
    trial->running++;
}

void trial_finish(Trial *trial, Purpose purpose, const json_t *report) {
    trial->running--;
    if (purpose == PURPOSE_MEASURE) {
        trial->measured++;
        trial->unclear += !g_strcmp0(json_text_at(report, "verdict"), "inconclusive");
    }
    g_auto(GStrv) violations = json_to_strv(json_object_get(report, "violations"));
    for (char **name = violations; *name; name++) {
        if (purpose == PURPOSE_MEASURE)
            json_object_set_new(trial->hits, *name, json_integer(trial_hits(trial, *name) + 1));
        if (!json_object_get(trial->witnesses, *name))
            json_object_set_new(trial->witnesses, *name,
                                json_pack("{s:O*, s:O*}", "seed", json_at(report, "seed"),
                                          "run_dir", json_at(report, "run_dir")));
    }
}

int trial_runs(const Trial *trial) {
    return trial->started[PURPOSE_SEARCH] + trial->started[PURPOSE_SHRINK] +
           trial->started[PURPOSE_MEASURE];
}

int trial_hits(const Trial *trial, const char *invariant) {
    return (int)json_integer_value(json_object_get(trial->hits, invariant));
}
