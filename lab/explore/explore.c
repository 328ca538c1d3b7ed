#include "lab/explore/explore.h"

#include <math.h>

#include "checker/invariants.h"
#include "common/file.h"
#include "common/progress.h"
#include "lab/explore/schedule.h"
#include "lab/explore/subject.h"
#include "report/matrix.h"

/* With no verdict in this many runs, the lab itself does not work. */
enum { HOPELESS_RUNS = 8 };

typedef struct {
    const Exploration *exploration;
    ExploreRecord *record;
    Micros began;
    GArray *loads;
    GHashTable *announced; /* the files of the findings that are shrunk */
    GError *failure;
} Progress;

static const char *const purposes[PURPOSES] = {"search", "shrink", "measure"};

static double elapsed(const Progress *progress) {
    return IN_SECONDS(clock_now() - progress->began);
}

static const char *schedule_path(const ExploreRecord *record, const ScheduleTrial *trial) {
    return arena_printf(record->arena, "%s/schedules/schedule-%04d.yaml", record->folder,
                        trial->number);
}

static gboolean next(PoolJob *job, gpointer data) {
    Progress *progress = data;
    const Exploration *exploration = progress->exploration;
    Arena *arena = progress->record->arena;
    SearchJob wanted;
    if (progress->failure || !search_next(exploration->search, elapsed(progress), &wanted))
        return FALSE;
    const char *path = schedule_path(progress->record, wanted.trial);
    *job = (PoolJob){.cell = subject_cell(exploration->spec, wanted.trial->schedule, path, arena,
                                          &progress->failure),
                     .seed = wanted.seed,
                     .tag = arena_take(arena, g_memdup2(&wanted, sizeof wanted), g_free)};
    return job->cell != NULL;
}

static gboolean write_finding(Progress *progress, const ExploreFinding *finding,
                              const FindingSummary *summary, GError **error) {
    if (g_hash_table_contains(progress->announced, summary->file))
        return TRUE;
    const RunSpec *spec = progress->exploration->spec;
    g_autoptr(json_t) keys = subject_scenario_keys(spec, &progress->record->subject);
    g_autofree char *command = subject_command(spec, "THIS_FILE", summary->witness.seed);
    g_autofree char *text = finding_scenario(finding, keys, command);
    if (finding->shrunk) {
        g_hash_table_add(progress->announced, (char *)summary->file);
        progress_say("Shrunk a violation of %s: %s", summary->invariant, summary->file);
    }
    return file_write(summary->file, text, -1, error);
}

static gboolean add_finding(Progress *progress, const ExploreFinding *finding, GError **error) {
    ExploreRecord *record = progress->record;
    FindingSummary summary = finding_summary(finding, record->arena);
    summary.file = finding->number ? arena_printf(record->arena, "%s/%s-%d.yaml", record->folder,
                                                  summary.invariant, finding->number)
                                   : schedule_path(record, finding->best);
    summary.command = arena_take(
        record->arena,
        subject_command(progress->exploration->spec, summary.file, summary.witness.seed), g_free);
    g_array_append_val(finding->number ? record->findings : record->not_shrunk, summary);
    return !finding->number || write_finding(progress, finding, &summary, error);
}

static gboolean save(Progress *progress, GError **error) {
    const Search *search = progress->exploration->search;
    const GPtrArray *findings = search_findings(search);
    ExploreRecord *record = progress->record;
    record->elapsed_s = round(elapsed(progress));
    record->load = spread_of(progress->loads);
    record->totals = *search_totals(search);
    g_array_set_size(record->findings, 0);
    g_array_set_size(record->not_shrunk, 0);
    for (guint i = 0; i < findings->len; i++)
        if (!add_finding(progress, findings->pdata[i], error))
            return FALSE;
    g_autofree char *path = g_build_filename(record->folder, "explore.json", NULL);
    g_autoptr(json_t) document = explore_to_json(record);
    return json_write_file(path, document, error);
}

static gboolean has_arrived(const Exploration *exploration) {
    const GPtrArray *findings = search_findings(exploration->search);
    for (guint i = 0; i < findings->len; i++) {
        const ExploreFinding *finding = findings->pdata[i];
        if (finding->shrunk &&
            g_strcmp0(invariant_table[finding->invariant].name, exploration->stop_at) == 0)
            return TRUE;
    }
    return FALSE;
}

static void record_run(Progress *progress, const SearchJob *job, const MatrixRun *run,
                       gboolean novel) {
    ExploreRecord *record = progress->record;
    const char *steps =
        arena_take(record->arena, schedule_text(job->trial->schedule, "; "), g_free);
    ARRAY_ADD(ExploreRun, record->runs, .schedule = job->trial->number,
              .purpose = purposes[job->purpose], .steps = steps,
              .ended_s = round(elapsed(progress)), .new_sequence = novel, .attempts = run->attempts,
              .load = run->load, .verdict = run->verdict);
    g_array_append_val(progress->loads, run->load);
    g_autofree char *summary = matrix_run_summary(run->verdict);
    progress_say("%s %d%s: %s\n    %s", purposes[job->purpose], job->trial->number,
                 novel ? ", a new sequence" : "", summary, steps);
}

static gboolean done(const PoolJob *job, const MatrixRun *run, gpointer data, GError **error) {
    Progress *progress = data;
    Search *search = progress->exploration->search;
    const Verdict *verdict = run->verdict;
    search_note_stall(search, job->tag, verdict);
    gboolean novel = !job->again && search_observe(search, elapsed(progress), job->tag, verdict);
    record_run(progress, job->tag, run, novel);
    if (!save(progress, error))
        return FALSE;
    const SearchTotals *totals = search_totals(search);
    if (totals->runs == HOPELESS_RUNS && totals->inconclusive == totals->runs)
        return error_set(error, verdict->status == STATUS_BAD_INPUT ? ERROR_INPUT : ERROR_FAILED,
                         "none of the first %d runs gave a verdict; the last said: %s",
                         HOPELESS_RUNS,
                         verdict->doubts->len ? g_array_index(verdict->doubts, Doubt, 0).text : "");
    return !has_arrived(progress->exploration);
}

static char *status(gpointer data) {
    const Progress *progress = data;
    int seconds = (int)elapsed(progress);
    g_autofree char *headline = explore_headline(progress->record);
    return g_strdup_printf("%d:%02d  %s", seconds / 60, seconds % 60, headline);
}

gboolean explore_run(const Exploration *exploration, GError **error) {
    ExploreRecord *record = exploration->record;
    g_autoptr(GHashTable) announced = g_hash_table_new(g_str_hash, g_str_equal);
    Progress progress = {.exploration = exploration,
                         .record = record,
                         .began = clock_now(),
                         .loads = arena_array(record->arena, sizeof(double)),
                         .announced = announced};
    g_autofree char *runs = g_build_filename(record->folder, "runs", NULL);
    g_autofree char *schedules = g_build_filename(record->folder, "schedules", NULL);
    PoolSpec pool = {.limits = exploration->limits,
                     .results = runs,
                     .arena = record->arena,
                     .next = next,
                     .done = done,
                     .status = status,
                     .data = &progress};
    gboolean ran =
        file_make_dir(schedules, error) && save(&progress, error) && pool_run(&pool, error);
    g_autoptr(GError) failure = progress.failure;
    if (ran && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ran && !progress.failure;
}
