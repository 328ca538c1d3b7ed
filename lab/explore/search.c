#include "lab/explore/search.h"

#include "lab/explore/schedule.h"

enum { DRAWS_FOR_A_NEW_SCHEDULE = 20, MOST_SEED = 1000000000, MOST_TAKEN_UP_LATE = 3 };

/* The share of the draws that follow a plot. */
#define PLOTTED 0.4

/* With so many schedules in the corpus, the most other draws are variations of them. */
enum { RIPE_CORPUS = 30 };
#define MOST_VARIED (2.0 / 3)

/* A cause that the other side has shown on so many schedules is compared no more. */
enum { SHARED_FOR_GOOD = 2, MOST_ALSO = 10 };

struct Search {
    SearchSpec spec;
    GRand *rand;
    GRand *guide; /* its own, so that an unguided search has the same draws */
    Trials *trials;
    GPtrArray *findings;
    json_t *openers, *singles;        /* the schedules that are yet to come before any is drawn */
    json_t *accepted[SYMPTOM_COUNT];  /* schedules */
    int taken_up[SYMPTOM_COUNT];      /* how many findings */
    int taken_up_late[SYMPTOM_COUNT]; /* of those, after the budget */
    int running;                      /* of the runs that search, shrink or measure */
    SearchTotals totals;
};

Search *search_new(SearchSpec spec) {
    Search *search = g_new(Search, 1);
    *search = (Search){
        .spec = spec,
        .rand = g_rand_new_with_seed(spec.seed),
        .guide = g_rand_new_with_seed(~spec.seed),
        .trials = trials_new(),
        .findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free),
        .totals.known = search_corpus_counts(spec.corpus),
    };
    for (Symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        search->accepted[symptom] = json_array();
    search->openers = spec.unguided
                          ? NULL
                          : search_corpus_openers(spec.corpus, vocabulary_covers, spec.vocabulary);
    /* A difference that one fault shows is the likeliest to be met, and the cheapest to prove. */
    search->singles = spec.compares ? vocabulary_singles(spec.vocabulary, search->rand) : NULL;
    return search;
}

void search_free(Search *search) {
    g_rand_free(search->rand);
    g_rand_free(search->guide);
    g_ptr_array_unref(search->findings);
    trials_free(search->trials);
    json_decref(search->openers);
    json_decref(search->singles);
    for (Symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        json_decref(search->accepted[symptom]);
    g_free(search);
}

static gboolean is_accepted(const Search *search, Symptom symptom, const ScheduleTrial *trial) {
    size_t index = 0;
    json_t *faults = NULL;
    json_array_foreach (search->accepted[symptom], index, faults)
        if (schedule_includes(trial->schedule, faults))
            return TRUE;
    return FALSE;
}

void search_accept(Search *search, Symptom symptom, json_t *schedule) {
    json_array_append(search->accepted[symptom], schedule);
}

/* Each symptom's causes are shrunk one at a time. After the first they wait for the second half of
 * the budget, so that one easy symptom cannot use it all. */
static gboolean may_take_up(const Search *search, const ExploreFinding *finding, double now_s) {
    Symptom symptom = finding->failure.symptom;
    MATRIX_EACH(const ExploreFinding, other, search->findings) {
        if (other->number && other->failure.symptom == symptom &&
            (!other->settled || (finding_is_real(other) && now_s < search->spec.budget_s / 2)))
            return FALSE;
    }
    return search->taken_up_late[symptom] < MOST_TAKEN_UP_LATE;
}

static void note_also(ExploreFinding *finding, const ScheduleTrial *trial) {
    if (trial->started[PURPOSE_SEARCH] && json_array_size(finding->also) < MOST_ALSO) {
        g_autofree char *text = schedule_text(trial->schedule, "; ");
        json_array_append_new(finding->also, json_text(text));
    }
}

/* Whether a settled finding speaks for this one. What real time did not show explains others only
 * once there is no time left to try them. */
static gboolean put_down_to_other(Search *search, const ExploreFinding *finding, double now_s) {
    int shared = 0;
    MATRIX_EACH(ExploreFinding, other, search->findings) {
        if (!other->settled || !failure_equal(other->failure, finding->failure))
            continue;
        if (finding_is_real(other)) {
            note_also(other, finding->first);
            return TRUE;
        }
        shared += other->shared != NULL;
        if ((other->shared || (now_s >= search->spec.budget_s && !finding_is_real(finding))) &&
            schedule_includes(finding->first->schedule, finding_trial(other)->schedule))
            return TRUE;
    }
    return shared >= SHARED_FOR_GOOD;
}

/* Each symptom's first finding comes before its others, and the rarer symptom before the more
 * common, which is the less likely to be news. */
static gboolean is_more_urgent(const Search *search, const ExploreFinding *finding,
                               const ExploreFinding *other) {
    if (!other || finding->number != other->number)
        return !other || finding->number < other->number;
    const gint64 *counts = search->totals.violations;
    return counts[finding->failure.symptom] < counts[other->failure.symptom];
}

/* The most urgent run that some finding wants. */
typedef struct {
    const ExploreFinding *finding; /* NULL if none does */
    SearchJob job;
} Wish;

typedef struct {
    Wish shrinking, comparing, confirming;
} Wishes;

static void wish_for(const Search *search, Wish *wish, const ExploreFinding *finding,
                     SearchJob job) {
    if (is_more_urgent(search, finding, wish->finding))
        *wish = (Wish){finding, job};
}

/* Whether the other side has had its tries at this schedule, and not shown the symptom. */
static gboolean differs(const Search *search, ExploreFinding *finding, ScheduleTrial *trial,
                        int tries, Wishes *wishes) {
    if (!search->spec.compares)
        return TRUE;
    SearchJob job;
    Comparison comparison = finding_compare(finding, trial, tries, &job);
    if (comparison == COMPARISON_WANTS_RUN)
        wish_for(search, &wishes->comparing, finding, job);
    /* With no verdict from the other side, it stays unconfirmed. */
    finding->settled |= comparison == COMPARISON_IS_OVER && !trial->other_judged;
    return comparison == COMPARISON_IS_OVER && !finding->settled;
}

/* One run on the other side comes first, since most failures are shared and need no shrinking. */
static void advance_finding(Search *search, ExploreFinding *finding, double now_s, Wishes *wishes) {
    SearchJob job;
    int repeat = search->spec.repeat;
    if (!differs(search, finding, finding->first, 1, wishes))
        return;
    if (!finding->shrunk) {
        if (finding_advance(finding, search->trials, repeat, &job))
            wish_for(search, &wishes->shrinking, finding, job);
        finding->shrunk_s = now_s;
    }
    if (!finding->shrunk && (now_s < search->spec.budget_s || search->running))
        return;
    int tries = finding_tries_to_compare(finding, repeat);
    finding->settled = search->spec.compares && !tries;
    if (finding->settled || !differs(search, finding, finding->best, tries, wishes))
        return;
    finding->pending = FALSE;
    if (finding_confirm(finding, &job))
        wish_for(search, &wishes->confirming, finding, job);
}

static void take_up(Search *search, ExploreFinding *finding, double now_s) {
    Symptom symptom = finding->failure.symptom;
    finding->number = ++search->taken_up[symptom];
    search->taken_up_late[symptom] += now_s >= search->spec.budget_s;
}

/* Brings every finding up to date. One is always after those that could explain it. */
static Wishes advance(Search *search, double now_s) {
    Wishes wishes = {0};
    for (guint i = 0; i < search->findings->len; i++) {
        ExploreFinding *finding = search->findings->pdata[i];
        if (!finding->number && put_down_to_other(search, finding, now_s)) {
            g_ptr_array_remove_index(search->findings, i--);
            continue;
        }
        if (!finding->number && may_take_up(search, finding, now_s))
            take_up(search, finding, now_s);
        if (finding->number && !finding->settled)
            advance_finding(search, finding, now_s, &wishes);
    }
    return wishes;
}

typedef struct {
    json_t *schedule;
    const char *origin;
    const json_t *parent; /* if it varies one of the corpus */
} Draw;

static json_t *take_first(json_t *queue) {
    json_t *first = json_incref(json_array_get(queue, 0));
    json_array_remove(queue, 0);
    return first;
}

static Draw draw_schedule(Search *search) {
    SearchCorpus *corpus = search->spec.corpus;
    Vocabulary *vocabulary = search->spec.vocabulary;
    if (json_array_size(search->openers))
        return (Draw){take_first(search->openers), "kept", NULL};
    if (json_array_size(search->singles))
        return (Draw){take_first(search->singles), "drawn", NULL};
    json_t *plotted =
        g_rand_double(search->rand) < PLOTTED ? vocabulary_plot(vocabulary, search->rand) : NULL;
    if (plotted)
        return (Draw){plotted, "drawn", NULL};
    double varied = MOST_VARIED * MIN(search_corpus_size(corpus), RIPE_CORPUS) / RIPE_CORPUS;
    if (search->spec.unguided || g_rand_double(search->guide) >= varied)
        return (Draw){vocabulary_draw(vocabulary, search->rand), "drawn", NULL};
    const json_t *cues = NULL, *parent = search_corpus_pick(corpus, search->guide, &cues);
    return (Draw){vocabulary_vary(vocabulary, parent, cues, search->guide), "varied", parent};
}

static ScheduleTrial *draw(Search *search) {
    ScheduleTrial *trial = NULL;
    gboolean is_new = FALSE;
    for (int i = 0; i < DRAWS_FOR_A_NEW_SCHEDULE && !is_new; i++) {
        Draw drawn = draw_schedule(search);
        g_autoptr(json_t) schedule = drawn.schedule;
        trial = trials_get(search->trials, schedule);
        trial->origin = trial_runs(trial) ? trial->origin : drawn.origin;
        /* A parent may be an earlier search's, which no trial knows of. */
        is_new = !trial_runs(trial) && !json_equal(schedule, drawn.parent);
    }
    return trial;
}

gboolean search_next(Search *search, double now_s, SearchJob *job) {
    Wishes wishes = advance(search, now_s);
    Wish wish = wishes.comparing.finding ? wishes.comparing : wishes.shrinking;
    if (now_s >= search->spec.budget_s && !wishes.comparing.finding)
        return FALSE;
    *job = wish.finding ? wish.job : (SearchJob){draw(search), PURPOSE_SEARCH, 0};
    search->running += job->purpose != PURPOSE_COMPARE;
    if (job->purpose == PURPOSE_SEARCH || job->purpose == PURPOSE_MEASURE)
        job->seed = g_rand_int_range(search->rand, 1, MOST_SEED);
    trials_start(search->trials, job->trial, job->purpose);
    return TRUE;
}

gboolean search_next_confirmation(Search *search, double now_s, SearchJob *job) {
    Wish wish = advance(search, now_s).confirming;
    if (!wish.finding)
        return FALSE;
    *job = wish.job;
    trials_start(search->trials, job->trial, job->purpose);
    return TRUE;
}

static void note_failures(Search *search, double now_s, ScheduleTrial *trial,
                          const Verdict *verdict) {
    g_autoptr(GArray) failures = trial_failures(verdict);
    ARRAY_EACH(const RunFailure, failure, failures) {
        gboolean accepted = is_accepted(search, failure->symptom, trial);
        search->totals.violations[failure->symptom]++;
        search->totals.accepted[failure->symptom] += accepted;
        if (accepted || trial_showing(trial, *failure)->witness.seen)
            continue;
        ExploreFinding *finding = finding_new(*failure, trial, now_s);
        finding->pending = search->spec.compares;
        g_ptr_array_add(search->findings, finding);
    }
}

static void count_run(SearchTotals *totals, const Verdict *verdict) {
    Ruling ruling = trial_ruling(verdict);
    totals->runs++;
    totals->skipped += verdict->time == LAB_TIME_SKIP;
    totals->holds += ruling == RULING_HOLDS;
    totals->violated += ruling == RULING_VIOLATED;
    totals->inconclusive += ruling == RULING_INCONCLUSIVE;
    ARRAY_EACH(const Incident, incident, verdict->incidents) {
        totals->by_design += incident->design != NULL;
    }
}

CoverageCounts search_observe(Search *search, double now_s, const SearchJob *job,
                              const Verdict *verdict, const Coverage *coverage) {
    SearchTotals *totals = &search->totals;
    gboolean own = job->purpose != PURPOSE_COMPARE;
    count_run(totals, verdict);
    if (own)
        note_failures(search, now_s, job->trial, verdict);
    trial_finish(job->trial, job->purpose, verdict, coverage->cues);
    search->running -= own && job->purpose != PURPOSE_CONFIRM;
    advance(search, now_s);
    if (!own || trial_ruling(verdict) == RULING_INCONCLUSIVE)
        return (CoverageCounts){0};
    CoverageCounts news =
        search_corpus_add(search->spec.corpus, job->trial->schedule, verdict->sequence, coverage);
    totals->covered.messages += news.messages;
    totals->covered.orders += news.orders;
    totals->covered.sequences += news.sequences;
    return news;
}

void search_note_stall(Search *search, const SearchJob *job, const Verdict *verdict) {
    gboolean unaccepted = FALSE;
    for (InvariantId id = 0; job->purpose != PURPOSE_COMPARE && id < INVARIANT_COUNT; id++)
        unaccepted |= verdict->invariants[id].ruling == RULING_VIOLATED &&
                      !is_accepted(search, id, job->trial);
    search->totals.violated_during_stall += unaccepted && run_stalled(verdict);
}

const GPtrArray *search_findings(const Search *search) {
    return search->findings;
}

const SearchTotals *search_totals(const Search *search) {
    return &search->totals;
}
