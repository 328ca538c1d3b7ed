#include "lab/matrix/tally.h"

#include "report/matrix.h"

static const char *const identity[] = {"scenario", "stack", "site", "config", "variant"};
static const char *const counts[] = {"runs", "as_expected", "unexpected", "inconclusive",
                                     "missing"};
static const struct {
    const char *name, *path; /* in a report */
} measures[] = {
    {"lost_clean_acks", "lost_clean_acks"},
    {"dual_ack_seconds", "dual_ack_seconds"},
    {"takeover_s", "takeover_s"},
    {"old_primary_last_ack_s", "old_primary_last_ack_s"},
    {"old_primary_serving_seconds", "old_primary_serving_seconds"},
    {"reads_of_erased_writes", "reads_of_erased_writes"},
    {"fault_seconds", "fault_seconds"},
    {"longest_gap_s", "availability.any.longest_gap_s"},
    {"gap_percent_of_fault", "availability.any.percent_of_fault"},
};

json_t *tally_new(const char *title) {
    return json_pack("{s:i, s:s, s:o, s:[], s:[]}", "format", 1, "pglab", PGLAB_VERSION, "title",
                     json_text(title), "cells", "runs");
}

json_t *tally_identity(const json_t *cell) {
    json_t *names = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++) {
        const char *name = json_text_at(cell, identity[i]);
        json_object_set_new(names, identity[i], json_string(name ? name : ""));
    }
    return names;
}

char *tally_key(const json_t *cell) {
    g_autoptr(json_t) names = tally_identity(cell);
    return json_line(names);
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

json_t *tally_spread(const json_t *numbers) {
    size_t count = json_array_size(numbers);
    if (count == 0)
        return NULL;
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_number_value(json_array_get(numbers, i));
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    return json_pack("{s:f, s:f, s:f, s:i}", "median",
                     sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2, "min", sorted[0], "max",
                     sorted[count - 1], "n", (int)count);
}

static void add(json_t *object, const char *key, json_int_t amount) {
    json_int_t before = json_integer_value(json_object_get(object, key));
    json_object_set_new(object, key, json_integer(before + amount));
}

static json_int_t count_of(const json_t *object, const char *key) {
    return json_integer_value(json_at(object, key));
}

/* Takes `number`. */
static void collect(json_t *samples, const char *name, json_t *number) {
    g_autoptr(json_t) taken = number;
    if (!json_is_number(taken))
        return;
    if (!json_object_get(samples, name))
        json_object_set_new(samples, name, json_array());
    json_array_append(json_object_get(samples, name), taken);
}

static void collect_measures(json_t *samples, const json_t *run) {
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        collect(samples, measures[i].name, json_incref(json_at(run, measures[i].path)));
}

/* A run counts as expected only if it says so itself. */
static const char *outcome_of(const json_t *run) {
    const json_t *status = json_at(run, "exit");
    if (!json_is_integer(status) || json_integer_value(status) > STATUS_FAILED)
        return "inconclusive";
    return json_integer_value(status) == STATUS_OK ? "as_expected" : "unexpected";
}

static const char *worst_outcome(const json_t *sums, const char *if_empty) {
    if (count_of(sums, "unexpected"))
        return "unexpected";
    if (count_of(sums, "inconclusive") || count_of(sums, "missing"))
        return "inconclusive";
    return count_of(sums, "runs") ? "as_expected" : if_empty;
}

static json_t *zero_counts(void) {
    json_t *sums = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        add(sums, counts[i], 0);
    return sums;
}

static int count_missing(const json_t *cell, const GPtrArray *runs) {
    g_autoptr(GHashTable) seeds = g_hash_table_new(NULL, NULL);
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(cell, "seeds"), index, item)
        g_hash_table_add(seeds, GUINT_TO_POINTER(json_integer_value(item)));
    for (guint i = 0; i < runs->len; i++)
        g_hash_table_remove(seeds, GUINT_TO_POINTER(count_of(runs->pdata[i], "seed")));
    return (int)g_hash_table_size(seeds);
}

static void update_cell(json_t *cell, const GPtrArray *runs) {
    json_object_update_new(cell, zero_counts());
    json_object_update_new(cell,
                           json_pack("{s:i, s:{}, s:{}}", "judged", 0, "violations", "measures"));
    add(cell, "missing", count_missing(cell, runs));
    g_autoptr(json_t) samples = json_object();
    for (guint i = 0; i < runs->len; i++) {
        json_t *run = runs->pdata[i];
        json_object_set_new(run, "outcome", json_string(outcome_of(run)));
        add(cell, "runs", 1);
        add(cell, outcome_of(run), 1);
        const char *verdict = json_text_at(run, "verdict");
        if (!verdict || g_str_equal(verdict, "inconclusive"))
            continue;
        add(cell, "judged", 1);
        g_auto(GStrv) violations = json_to_strv(json_at(run, "violations"));
        for (char **name = violations; *name; name++)
            add(json_at(cell, "violations"), *name, 1);
        /* A run that was cut short proves its violation, but its figures are partial. */
        if (json_array_size(json_at(run, "reasons")) == 0)
            collect_measures(samples, run);
    }
    const char *name = NULL;
    json_t *numbers = NULL;
    json_object_foreach (samples, name, numbers)
        json_object_set_new(json_at(cell, "measures"), name, tally_spread(numbers));
    const char *if_empty = json_at(cell, "unsupported") ? "unsupported" : "elsewhere";
    json_object_set_new(cell, "outcome", json_string(worst_outcome(cell, if_empty)));
}

void tally_update(json_t *matrix) {
    g_autoptr(json_t) by_cell = json_object();
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, item) {
        g_autofree char *key = tally_key(json_at(item, "cell"));
        collect(by_cell, key, json_integer((json_int_t)index));
    }
    json_t *totals = zero_counts();
    add(totals, "unsupported", 0);
    json_array_foreach (json_at(matrix, "cells"), index, item) {
        g_autofree char *key = tally_key(item);
        json_object_set_new(item, "run_indexes",
                            json_incref(json_object_get(by_cell, key)) ?: json_array());
        g_autoptr(GPtrArray) runs = matrix_runs_of(matrix, item);
        update_cell(item, runs);
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            add(totals, counts[i], count_of(item, counts[i]));
        add(totals, "unsupported", g_str_equal(json_text_at(item, "outcome"), "unsupported"));
    }
    json_object_set_new(matrix, "totals", totals);
    const char *if_empty = json_at(matrix, "shard") ? "as_expected" : "inconclusive";
    json_object_set_new(matrix, "outcome", json_string(worst_outcome(totals, if_empty)));
}

ExitStatus tally_status(const json_t *matrix) {
    if (count_of(matrix, "totals.unexpected") ||
        json_array_size(json_at(matrix, "baseline.regressions")))
        return STATUS_FAILED;
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, run)
        if (count_of(run, "exit") == STATUS_BAD_INPUT)
            return STATUS_BAD_INPUT;
    return g_str_equal(json_text_at(matrix, "outcome"), "as_expected") ? STATUS_OK
                                                                       : STATUS_INCONCLUSIVE;
}
