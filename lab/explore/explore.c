#include "lab/explore/explore.h"

#include <math.h>

#include "common/file.h"
#include "common/progress.h"
#include "lab/explore/bundle.h"
#include "lab/explore/schedule.h"
#include "lab/explore/subject.h"
#include "report/matrix.h"

/* With no verdict in this many runs, the lab itself does not work. */
enum { HOPELESS_RUNS = 8 };

typedef struct {
    const Exploration *exploration;
    RunSpec real; /* its spec, in real time */
    ExploreRecord *record;
    Micros began;
    GArray *loads;
    GHashTable *announced; /* the findings that are settled */
    json_t *evidence;      /* for bundles, by run directory */
    GError *failure;
} SearchProgress;

static const char *const purposes[PURPOSES] = {"search", "shrink", "measure", "confirm", "compare"};

static double elapsed(const SearchProgress *progress) {
    return IN_SECONDS(clock_now() - progress->began);
}

static const char *schedule_path(const ExploreRecord *record, const ScheduleTrial *trial) {
    return arena_printf(record->arena, "%s/schedules/schedule-%04d.yaml", record->folder,
                        trial->number);
}

static gboolean next(PoolJob *job, PoolRoom room, gpointer data) {
    SearchProgress *progress = data;
    const Exploration *exploration = progress->exploration;
    Arena *arena = progress->record->arena;
    SearchJob wanted;
    if (progress->failure)
        return FALSE;
    double now_s = elapsed(progress);
    gboolean confirms = room.real && search_next_confirmation(exploration->search, now_s, &wanted);
    if (!confirms && !(pool_room_for(room, exploration->spec) &&
                       search_next(exploration->search, now_s, &wanted)))
        return FALSE;
    const char *path = schedule_path(progress->record, wanted.trial);
    const RunSpec *spec = confirms                            ? &progress->real
                          : wanted.purpose == PURPOSE_COMPARE ? exploration->against
                                                              : exploration->spec;
    *job = (PoolJob){
        .cell = subject_cell(spec, wanted.trial->schedule, path, arena, &progress->failure),
        .seed = wanted.seed,
        .tag = arena_take(arena, g_memdup2(&wanted, sizeof wanted), g_free)};
    return job->cell != NULL;
}

static gboolean write_finding(const SearchProgress *progress, const ExploreFinding *finding,
                              const FindingSummary *summary, GError **error) {
    g_autoptr(json_t) keys = subject_scenario_keys(&progress->real, &progress->record->subject);
    g_autofree char *command = subject_command(&progress->real, "THIS_FILE", summary->witness.seed);
    g_autofree char *text = finding_scenario(finding, keys, command);
    const char *run_dir = summary->witness.run_dir ?: "";
    if (!json_object_get(progress->evidence, run_dir)) {
        g_autofree char *evidence = bundle_evidence(summary->witness.run_dir);
        json_object_set_new_nocheck(progress->evidence, run_dir, json_text(evidence));
    }
    g_autofree char *bundle =
        bundle_text(progress->record, summary, text,
                    json_string_value(json_object_get(progress->evidence, run_dir)));
    return file_write(summary->file, text, -1, error) &&
           file_write(summary->bundle, bundle, -1, error);
}

/* Several failures may shrink to one schedule that real time does not show. */
static gboolean is_listed(const GArray *summaries, const FindingSummary *summary) {
    ARRAY_EACH(const FindingSummary, other, summaries) {
        if (other->steps == summary->steps && other->invariant == summary->invariant &&
            other->cause == summary->cause)
            return TRUE;
    }
    return FALSE;
}

static gboolean add_finding(SearchProgress *progress, const ExploreFinding *finding,
                            GError **error) {
    ExploreRecord *record = progress->record;
    gboolean real = finding_is_real(finding), reported = finding->number && real;
    FindingSummary summary = finding_summary(finding, record->arena);
    g_autofree char *stem =
        g_strdup_printf("%s/%s-%d", record->folder, summary.invariant, finding->number);
    summary.bundle = reported ? arena_printf(record->arena, "%s.md", stem) : NULL;
    summary.file = reported ? arena_printf(record->arena, "%s.yaml", stem)
                            : schedule_path(record, finding_trial(finding));
    summary.command =
        arena_take(record->arena,
                   subject_command(real ? &progress->real : progress->exploration->spec,
                                   summary.file, summary.witness.seed),
                   g_free);
    GArray *list = reported          ? record->findings
                   : finding->shared ? record->shared
                   : finding->number ? record->unconfirmed
                                     : record->not_shrunk;
    if (list != record->unconfirmed || !is_listed(list, &summary))
        g_array_append_val(list, summary);
    if (finding->settled && g_hash_table_add(progress->announced, (gpointer)finding))
        progress_say("%s (%s) %s: %s", summary.invariant, summary.cause,
                     real              ? "shows in real time"
                     : finding->shared ? "shows on the other side too"
                                       : "was not confirmed",
                     summary.file);
    return !reported || write_finding(progress, finding, &summary, error);
}

static gboolean save(gpointer data, GError **error) {
    SearchProgress *progress = data;
    const Search *search = progress->exploration->search;
    const GPtrArray *findings = search_findings(search);
    ExploreRecord *record = progress->record;
    record->elapsed_s = round(elapsed(progress));
    record->load = spread_of(progress->loads);
    record->totals = *search_totals(search);
    g_array_set_size(record->findings, 0);
    g_array_set_size(record->unconfirmed, 0);
    g_array_set_size(record->shared, 0);
    g_array_set_size(record->not_shrunk, 0);
    for (guint i = 0; i < findings->len; i++)
        if (!add_finding(progress, findings->pdata[i], error))
            return FALSE;
    g_autofree char *path = g_build_filename(record->folder, "explore.json", NULL);
    g_autoptr(json_t) document = explore_to_json(record);
    return json_write_file(path, document, error) &&
           search_corpus_save(progress->exploration->corpus, record->corpus, error);
}

static gboolean has_arrived(const Exploration *exploration) {
    const GPtrArray *findings = search_findings(exploration->search);
    for (guint i = 0; i < findings->len; i++) {
        const ExploreFinding *finding = findings->pdata[i];
        if (finding->shrunk && finding->settled && finding_is_real(finding) &&
            g_strcmp0(symptom_names()[finding->failure.symptom], exploration->stop_at) == 0)
            return TRUE;
    }
    return FALSE;
}

static void record_run(SearchProgress *progress, const SearchJob *job, const MatrixRun *run,
                       CoverageCounts news) {
    ExploreRecord *record = progress->record;
    const char *steps =
        arena_take(record->arena, schedule_text(job->trial->schedule, "; "), g_free);
    ARRAY_ADD(ExploreRun, record->runs, .schedule = job->trial->number,
              .purpose = purposes[job->purpose], .origin = job->trial->origin, .steps = steps,
              .ended_s = round(elapsed(progress)), .new_sequence = news.sequences > 0,
              .new_messages = news.messages, .new_orders = news.orders, .attempts = run->attempts,
              .load = run->load, .verdict = run->verdict);
    g_array_append_val(progress->loads, run->load);
    g_autofree char *summary = matrix_run_outcome(run->verdict);
    g_autofree char *novel = g_strdup_printf("; new kinds of message: %d", (int)news.messages);
    progress_say("%s %d: %s%s\n    %s", purposes[job->purpose], job->trial->number, summary,
                 news.messages ? novel : "", steps);
    ARRAY_EACH(const Incident, incident, run->verdict->incidents) {
        if (!incident->design)
            progress_say("    %s", incident->text);
    }
}

static gboolean done(const PoolJob *job, const MatrixRun *run, gpointer data, GError **error) {
    SearchProgress *progress = data;
    Search *search = progress->exploration->search;
    const Verdict *verdict = run->verdict;
    search_note_stall(search, job->tag, verdict);
    g_auto(Coverage) coverage = coverage_read(verdict->run_dir);
    record_run(progress, job->tag, run,
               job->again
                   ? (CoverageCounts){0}
                   : search_observe(search, elapsed(progress), job->tag, verdict, &coverage));
    const SearchTotals *totals = search_totals(search);
    if (totals->runs == HOPELESS_RUNS && totals->inconclusive == totals->runs)
        return error_set(error, verdict->status == STATUS_BAD_INPUT ? ERROR_INPUT : ERROR_FAILED,
                         "none of the first %d runs gave a verdict; the last said: %s",
                         HOPELESS_RUNS,
                         verdict->doubts->len ? g_array_index(verdict->doubts, Doubt, 0).text : "");
    return !has_arrived(progress->exploration);
}

static char *status(guint running G_GNUC_UNUSED, gpointer data) {
    const SearchProgress *progress = data;
    int seconds = (int)elapsed(progress);
    g_autofree char *headline = explore_headline(progress->record);
    return g_strdup_printf(
        "%d:%02d  %s%s", seconds / 60, seconds % 60,
        seconds >= progress->record->budget_s ? "the budget is spent, finishing: " : "", headline);
}

gboolean explore_run(const Exploration *exploration, GError **error) {
    ExploreRecord *record = exploration->record;
    g_autoptr(GHashTable) announced = g_hash_table_new(NULL, NULL);
    SearchProgress progress = {.exploration = exploration,
                               .real = *exploration->spec,
                               .record = record,
                               .began = clock_now(),
                               .loads = arena_array(record->arena, sizeof(double)),
                               .announced = announced,
                               .evidence = arena_json(record->arena, json_object())};
    progress.real.time = NULL;
    g_autofree char *runs = g_build_filename(record->folder, "runs", NULL);
    g_autofree char *schedules = g_build_filename(record->folder, "schedules", NULL);
    PoolSpec pool = {.limits = exploration->limits,
                     .results = runs,
                     .arena = record->arena,
                     .next = next,
                     .done = done,
                     .save = save,
                     .status = status,
                     .data = &progress};
    gboolean ran = file_make_dir(schedules, error) && pool_run(&pool, error);
    g_autoptr(GError) failure = progress.failure;
    if (ran && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ran && !progress.failure;
}
