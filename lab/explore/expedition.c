#include "lab/explore/expedition.h"

#include <math.h>

#include "common/error.h"
#include "common/file.h"
#include "common/progress.h"
#include "lab/explore/ground.h"
#include "lab/explore/schedule.h"
#include "lab/matrix/tally.h"
#include "report/explore.h"
#include "report/matrix.h"

/* With no verdict in this many runs, the lab itself does not work. */
enum { HOPELESS_RUNS = 8 };

typedef struct {
    const Expedition *expedition;
    Micros began;
    GPtrArray *errands;
    json_t *loads;
    json_t *announced; /* the findings' files, each with whether it was shrunk */
    GError *failure;
} Progress;

static const char *const purposes[PURPOSES] = {"search", "shrink", "measure"};

static double elapsed(const Progress *progress) {
    return IN_SECONDS(clock_now() - progress->began);
}

static char *schedule_path(const Expedition *expedition, const Trial *trial) {
    return g_strdup_printf("%s/schedules/schedule-%04d.yaml", expedition->folder, trial->number);
}

static gboolean next(PoolJob *job, gpointer data) {
    Progress *progress = data;
    const Expedition *expedition = progress->expedition;
    Errand errand;
    if (progress->failure || !search_next(expedition->search, elapsed(progress), &errand))
        return FALSE;
    g_autofree char *path = schedule_path(expedition, errand.trial);
    *job = (PoolJob){
        ground_cell(expedition->request, errand.trial->schedule, path, &progress->failure),
        errand.seed, g_memdup2(&errand, sizeof errand)};
    g_ptr_array_add(progress->errands, job->tag);
    return job->cell != NULL;
}

static gboolean write_finding(Progress *progress, const Finding *finding, json_t *entry,
                              GError **error) {
    const Expedition *expedition = progress->expedition;
    g_autofree char *path =
        g_strdup_printf("%s/%s-%d.yaml", expedition->folder, finding->invariant, finding->number);
    json_object_set_new(entry, "file", json_text(path));
    if (json_object_get(progress->announced, path))
        return TRUE;
    g_autoptr(json_t) keys = ground_scenario_keys(expedition->request, expedition->cell);
    g_autofree char *arguments = ground_arguments(expedition->request);
    g_autofree char *text = finding_scenario(finding, keys, arguments);
    if (finding->shrunk) {
        json_object_set_new(progress->announced, path, json_true());
        progress_say("Shrunk a violation of %s: %s", finding->invariant, path);
    }
    return file_write(path, text, -1, error);
}

static gboolean save(Progress *progress, GError **error) {
    const Expedition *expedition = progress->expedition;
    const GPtrArray *findings = search_findings(expedition->search);
    json_t *record = expedition->record;
    json_object_update_new(
        record, json_pack("{s:f, s:o*, s:O, s:[], s:[]}", "elapsed_s", round(elapsed(progress)),
                          "load", tally_spread(progress->loads), "totals",
                          search_totals(expedition->search), "findings", "not_shrunk"));
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        json_t *entry = finding_to_json(finding);
        g_autofree char *steps = schedule_text(finding->best->schedule, "; ");
        g_autofree char *path = schedule_path(expedition, finding->best);
        json_object_set_new(entry, "text", json_text(steps));
        json_object_set_new(entry, "file", json_text(path));
        json_array_append_new(json_at(record, finding->number ? "findings" : "not_shrunk"), entry);
        if (finding->number && !write_finding(progress, finding, entry, error))
            return FALSE;
    }
    g_autofree char *path = g_build_filename(expedition->folder, "explore.json", NULL);
    return json_write_file(path, record, error);
}

static gboolean has_arrived(const Expedition *expedition) {
    const GPtrArray *findings = search_findings(expedition->search);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->shrunk && !g_strcmp0(finding->invariant, expedition->stop_at))
            return TRUE;
    }
    return FALSE;
}

static void record_run(Progress *progress, const Errand *errand, json_t *report, gboolean novel) {
    static const char *const kept[] = {"seed",     "verdict",  "violations", "reasons",
                                       "sequence", "attempts", "load",       "run_dir"};
    g_autofree char *steps = schedule_text(errand->trial->schedule, "; ");
    json_t *run = json_pack("{s:i, s:s, s:f, s:s, s:b}", "schedule", errand->trial->number,
                            "purpose", purposes[errand->purpose], "ended_s",
                            round(elapsed(progress)), "steps", steps, "new_sequence", novel);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (json_at(report, kept[i]))
            json_object_set(run, kept[i], json_at(report, kept[i]));
    json_array_append_new(json_at(progress->expedition->record, "runs"), run);
    json_array_append(progress->loads, json_at(report, "load"));
    g_autofree char *summary = matrix_run_summary(report);
    progress_say("%s %d%s: %s\n    %s", purposes[errand->purpose], errand->trial->number,
                 novel ? ", a new sequence" : "", summary, steps);
}

static gboolean done(const PoolJob *job, json_t *report, gpointer data, GError **error) {
    Progress *progress = data;
    const Expedition *expedition = progress->expedition;
    gboolean novel = search_observe(expedition->search, elapsed(progress), job->tag, report);
    record_run(progress, job->tag, report, novel);
    if (!save(progress, error))
        return FALSE;
    const json_t *totals = search_totals(expedition->search);
    if (json_integer_value(json_at(totals, "runs")) == HOPELESS_RUNS &&
        json_equal(json_at(totals, "runs"), json_at(totals, "inconclusive"))) {
        gboolean refused = json_integer_value(json_at(report, "exit")) == STATUS_BAD_INPUT;
        return error_set(error, refused ? ERROR_INPUT : ERROR_FAILED,
                         "none of the first %d runs gave a verdict; the last said: %s",
                         HOPELESS_RUNS,
                         json_string_value(json_array_get(json_at(report, "reasons"), 0)) ?: "");
    }
    return !has_arrived(expedition);
}

static char *status(gpointer data) {
    const Progress *progress = data;
    int seconds = (int)elapsed(progress);
    g_autofree char *headline = explore_headline(progress->expedition->record);
    return g_strdup_printf("%d:%02d  %s", seconds / 60, seconds % 60, headline);
}

gboolean expedition_run(const Expedition *expedition, GError **error) {
    g_autoptr(GPtrArray) errands = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) loads = json_array();
    g_autoptr(json_t) announced = json_object();
    Progress progress = {expedition, clock_now(), errands, loads, announced, NULL};
    g_autofree char *runs = g_build_filename(expedition->folder, "runs", NULL);
    g_autofree char *schedules = g_build_filename(expedition->folder, "schedules", NULL);
    json_object_set_new(expedition->record, "runs", json_array());
    gboolean ran =
        file_make_dir(schedules, error) && save(&progress, error) &&
        pool_run(&(PoolSpec){expedition->limits, runs, next, done, status, &progress}, error);
    g_autoptr(GError) failure = progress.failure;
    if (ran && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ran && !progress.failure;
}
