#include "lab/matrix/campaign.h"

#include <math.h>
#include <stdio.h>

#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/matrix/store.h"
#include "lab/matrix/tally.h"
#include "report/matrix.h"

typedef struct {
    const char *folder;
    json_t *matrix;
    const json_t *baseline;
    GArray *jobs; /* of PoolJob, whose cells are borrowed */
    guint started, ended;
    Micros began;
} Campaign;

/* What must be equal for one matrix to go on from another. */
static json_t *plan_of(const json_t *matrix) {
    json_t *plan = json_pack("[O*]", json_at(matrix, "pglab"));
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (json_at(matrix, "cells"), index, cell)
        json_array_append_new(plan, json_pack("[o, O*, O*]", tally_identity(cell),
                                              json_at(cell, "digest"), json_at(cell, "seeds")));
    return plan;
}

static gboolean same_plan(const json_t *matrix, const json_t *other) {
    g_autoptr(json_t) plan = plan_of(matrix);
    g_autoptr(json_t) others = plan_of(other);
    return json_equal(plan, others);
}

char *campaign_find(const char *results, const json_t *matrix, GError **error) {
    g_auto(GStrv) names = file_list(results);
    for (guint i = g_strv_length(names); i-- > 0;) {
        g_autofree char *path = g_build_filename(results, names[i], "matrix.json", NULL);
        g_autoptr(json_t) earlier = store_read(path, NULL);
        if (earlier && same_plan(matrix, earlier))
            return g_path_get_dirname(path);
    }
    error_set(error, ERROR_INPUT, "%s holds no matrix with the same cells and files", results);
    error_hint(error, "repeat the interrupted command with --resume, or start anew without it");
    return NULL;
}

gboolean campaign_resume(const char *folder, json_t *matrix, GError **error) {
    g_autofree char *path = g_build_filename(folder, "matrix.json", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(json_t) earlier = store_read(path, error);
    if (!earlier)
        return FALSE;
    if (!same_plan(matrix, earlier)) {
        error_set(error, ERROR_INPUT, "%s holds a matrix with other cells, seeds or files", folder);
        return error_hint(error, "choose another --out");
    }
    tally_update(earlier);
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(earlier, "runs"), index, run)
        if (!g_str_equal(json_text_at(run, "outcome"), "inconclusive"))
            json_array_append(json_at(matrix, "runs"), run);
    return TRUE;
}

static gboolean has_run(const json_t *matrix, const json_t *cell, const json_t *seed) {
    g_autoptr(GPtrArray) runs = matrix_runs_of(matrix, cell);
    for (guint i = 0; i < runs->len; i++)
        if (json_equal(json_at(runs->pdata[i], "seed"), seed))
            return TRUE;
    return FALSE;
}

/* Every cell once before any twice, so that an unfinished matrix already says something of each. */
static GArray *list_jobs(const json_t *matrix, const json_t *cells) {
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(PoolJob));
    for (size_t round = 0, rounds = 1; round < rounds; round++) {
        size_t index = 0;
        json_t *cell = NULL;
        json_array_foreach (json_at(matrix, "cells"), index, cell) {
            rounds = MAX(rounds, json_array_size(json_at(cell, "seeds")));
            const json_t *seed = json_array_get(json_at(cell, "seeds"), round);
            PoolJob job = {json_array_get(cells, index), json_integer_value(seed), NULL};
            if (seed && !has_run(matrix, cell, seed))
                g_array_append_val(jobs, job);
        }
    }
    return jobs;
}

static gboolean next(PoolJob *job, gpointer data) {
    Campaign *campaign = data;
    if (campaign->started == campaign->jobs->len)
        return FALSE;
    *job = g_array_index(campaign->jobs, PoolJob, campaign->started++);
    json_incref(job->cell);
    return TRUE;
}

static gboolean save(const Campaign *campaign, GError **error) {
    double seconds = MAX(IN_SECONDS(clock_now() - campaign->began), 0.001);
    json_object_set_new(campaign->matrix, "timing",
                        json_pack("{s:f, s:f}", "total_s", round(seconds * 10) / 10,
                                  "runs_per_hour", round(campaign->ended * 3600 / seconds)));
    return store_write(campaign->folder, campaign->matrix, campaign->baseline, error);
}

static void add_versions(json_t *report) {
    const char *run_dir = json_text_at(report, "run_dir");
    g_autofree char *path = run_dir ? g_build_filename(run_dir, "run.json", NULL) : NULL;
    g_autoptr(json_t) asked = path ? json_read_file(path, NULL) : NULL;
    json_object_set(report, "versions", json_at(asked, "versions"));
}

static gboolean done(const PoolJob *job, json_t *report, gpointer data, GError **error) {
    Campaign *campaign = data;
    campaign->ended++;
    g_autofree char *id = g_uuid_string_random();
    json_object_set_new(report, "id", json_string(id));
    add_versions(report);
    json_object_set_new(report, "cell", tally_identity(job->cell));
    json_array_append(json_at(campaign->matrix, "runs"), report);
    if (!save(campaign, error))
        return FALSE;
    g_autofree char *name = matrix_cell_name(job->cell);
    g_autofree char *summary = matrix_run_summary(report);
    gboolean expected = g_str_equal(json_text_at(report, "outcome"), "as_expected");
    progress_say("[%u/%u] %s, seed %u: %s%s", campaign->ended, campaign->jobs->len, name, job->seed,
                 summary, expected ? ", as expected" : "");
    return TRUE;
}

static char *status(gpointer data) {
    const Campaign *campaign = data;
    int seconds = (int)IN_SECONDS(clock_now() - campaign->began);
    return g_strdup_printf("%d:%02d  %u of %u done", seconds / 60, seconds % 60, campaign->ended,
                           campaign->jobs->len);
}

/* Requests may hold passwords, so they go into copies of the cells and out of the document. */
static json_t *take_requests(json_t *matrix) {
    json_t *cells = json_deep_copy(json_at(matrix, "cells"));
    for (size_t i = 0; i < json_array_size(cells); i++)
        json_object_del(json_array_get(json_at(matrix, "cells"), i), "request");
    return cells;
}

void campaign_preview(json_t *matrix, gboolean json) {
    g_autoptr(json_t) cells = take_requests(matrix);
    g_autoptr(GString) list = g_string_new(NULL);
    size_t runs = 0;
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (cells, index, cell) {
        g_autofree char *name = matrix_cell_name(cell);
        const char *unsupported = json_text_at(cell, "unsupported");
        runs += json_array_size(json_at(cell, "seeds"));
        g_string_append_printf(list, "%4zu  %s%s%s\n", json_array_size(json_at(cell, "seeds")),
                               name, unsupported ? ": cannot run: " : "", unsupported ?: "");
    }
    g_string_append_printf(list, "%4zu  runs in all", runs);
    g_autofree char *text = json ? json_pretty(matrix) : text_printable(list->str);
    puts(text);
}

gboolean campaign_run(const char *folder, json_t *matrix, const json_t *baseline,
                      const PoolLimits *limits, GError **error) {
    g_autoptr(json_t) cells = take_requests(matrix);
    Campaign campaign = {folder, matrix, baseline, .began = clock_now()};
    if (!save(&campaign, error))
        return FALSE;
    g_autoptr(GArray) jobs = campaign.jobs = list_jobs(matrix, cells);
    size_t kept = json_array_size(json_at(matrix, "runs"));
    if (kept)
        progress_say("Resuming %s: %zu done, %u to run.", folder, kept, jobs->len);
    else
        progress_say("%u to run, into %s.", jobs->len, folder);
    g_autofree char *runs = g_build_filename(folder, "runs", NULL);
    if (pool_run(&(PoolSpec){limits, runs, next, done, status, &campaign}, error))
        return TRUE;
    return error_hint(error, "%s has the runs so far; add --resume to the same command to go on",
                      folder);
}
