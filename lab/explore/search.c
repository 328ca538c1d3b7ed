#include "lab/explore/search.h"

#include "lab/explore/novelty.h"
#include "lab/explore/schedule.h"

enum { DRAWS_FOR_A_NEW_SCHEDULE = 20, MOST_SEED = 1000000000, MOST_TAKEN_UP_LATE = 3 };

struct Search {
    Vocabulary *vocabulary;
    GRand *rand;
    int repeat;
    double budget_s;
    Trials *trials;
    Novelty *novelty;
    GPtrArray *findings;
    json_t *explained[INVARIANT_COUNT]; /* the schedules that are accepted, or shrunk findings */
    json_t *accepted[INVARIANT_COUNT];  /* the former alone */
    json_t *unreal[INVARIANT_COUNT];    /* the findings that real time did not show */
    int taken_up[INVARIANT_COUNT];      /* how many findings */
    int taken_up_late[INVARIANT_COUNT]; /* of those, after the budget */
    int running;                        /* but for those that confirm */
    SearchTotals totals;
};

Search *search_new(Vocabulary *vocabulary, guint32 seed, int repeat, double budget_s) {
    Search *search = g_new(Search, 1);
    *search = (Search){
        .vocabulary = vocabulary,
        .rand = g_rand_new_with_seed(seed),
        .repeat = repeat,
        .budget_s = budget_s,
        .trials = trials_new(),
        .novelty = novelty_new(),
        .findings = g_ptr_array_new_with_free_func(g_free),
    };
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        search->explained[id] = json_array();
        search->accepted[id] = json_array();
        search->unreal[id] = json_array();
    }
    return search;
}

void search_free(Search *search) {
    g_rand_free(search->rand);
    g_ptr_array_unref(search->findings);
    novelty_free(search->novelty);
    trials_free(search->trials);
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++) {
        json_decref(search->explained[id]);
        json_decref(search->accepted[id]);
        json_decref(search->unreal[id]);
    }
    g_free(search);
}

static gboolean has_cause(json_t *const *causes, InvariantId invariant,
                          const ScheduleTrial *trial) {
    size_t index = 0;
    json_t *cause = NULL;
    json_array_foreach (causes[invariant], index, cause)
        if (schedule_includes(trial->schedule, cause))
            return TRUE;
    return FALSE;
}

void search_accept(Search *search, InvariantId invariant, json_t *schedule) {
    json_array_append(search->accepted[invariant], schedule);
    json_array_append(search->explained[invariant], schedule);
}

/* Each invariant's failures are shrunk one at a time, since the first often explains the rest. The
 * rest wait for the second half of the budget, so that one easy violation cannot use it all. */
static gboolean may_take_up(const Search *search, const ExploreFinding *finding, double now_s) {
    for (guint i = 0; i < search->findings->len; i++) {
        const ExploreFinding *other = search->findings->pdata[i];
        if (other->number && other->invariant == finding->invariant &&
            (!other->settled ||
             (finding_is_real(other) && (!other->shrunk || now_s < search->budget_s / 2))))
            return FALSE;
    }
    return search->taken_up_late[finding->invariant] < MOST_TAKEN_UP_LATE;
}

/* What real time did not show explains others only once there is no time left to try them. */
static gboolean is_explained(const Search *search, const ExploreFinding *finding, double now_s) {
    return has_cause(search->explained, finding->invariant, finding->best) ||
           (now_s >= search->budget_s && !finding_is_real(finding) &&
            has_cause(search->unreal, finding->invariant, finding->best));
}

static void drop_explained(Search *search, double now_s) {
    for (guint i = search->findings->len; i-- > 0;) {
        const ExploreFinding *finding = search->findings->pdata[i];
        if (!finding->number && is_explained(search, finding, now_s))
            g_ptr_array_remove_index(search->findings, i);
    }
}

/* Each invariant's first finding comes before its others, and the rarer violation before the more
 * common, which is the less likely to be news. */
static gboolean is_more_urgent(const Search *search, const ExploreFinding *finding,
                               const ExploreFinding *other) {
    if (!other || finding->number != other->number)
        return !other || finding->number < other->number;
    const gint64 *counts = search->totals.violations;
    return counts[finding->invariant] < counts[other->invariant];
}

/* The most urgent run that some finding wants. */
typedef struct {
    const ExploreFinding *finding; /* NULL if none does */
    SearchJob job;
} Wish;

typedef struct {
    Wish shrinking, confirming;
} Wishes;

static void wish_for(const Search *search, Wish *wish, const ExploreFinding *finding,
                     SearchJob job) {
    if (is_more_urgent(search, finding, wish->finding))
        *wish = (Wish){finding, job};
}

static void advance_finding(Search *search, ExploreFinding *finding, double now_s, Wishes *wishes) {
    SearchJob job;
    if (!finding->shrunk) {
        if (finding_advance(finding, search->trials, search->repeat, &job))
            wish_for(search, &wishes->shrinking, finding, job);
        finding->shrunk_s = now_s;
    }
    if (!finding->shrunk && (now_s < search->budget_s || search->running))
        return;
    if (finding_confirm(finding, &job))
        wish_for(search, &wishes->confirming, finding, job);
    json_t *schedule = finding_trial(finding)->schedule;
    if (finding->settled && !finding_is_real(finding))
        json_array_append(search->unreal[finding->invariant], schedule);
    else if (finding->settled && finding->shrunk)
        json_array_append(search->explained[finding->invariant], schedule);
}

/* Brings every finding up to date. */
static Wishes advance(Search *search, double now_s) {
    Wishes wishes = {0};
    for (guint i = 0; i < search->findings->len; i++) {
        ExploreFinding *finding = search->findings->pdata[i];
        if (!finding->number && may_take_up(search, finding, now_s) &&
            !is_explained(search, finding, now_s)) {
            finding->number = ++search->taken_up[finding->invariant];
            search->taken_up_late[finding->invariant] += now_s >= search->budget_s;
        }
        if (finding->number && !finding->settled)
            advance_finding(search, finding, now_s, &wishes);
    }
    drop_explained(search, now_s);
    return wishes;
}

static ScheduleTrial *draw(Search *search, double now_s) {
    ScheduleTrial *trial = NULL;
    for (int i = 0; i < DRAWS_FOR_A_NEW_SCHEDULE && (!trial || trial_runs(trial)); i++) {
        /* Breadth first: variations grow from none to two thirds of the draws. */
        gboolean vary = g_rand_double(search->rand) < MIN(now_s / search->budget_s, 2.0 / 3);
        const json_t *parent = vary ? novelty_pick(search->novelty, search->rand) : NULL;
        g_autoptr(json_t) schedule = parent
                                         ? vocabulary_vary(search->vocabulary, parent, search->rand)
                                         : vocabulary_draw(search->vocabulary, search->rand);
        trial = trials_get(search->trials, schedule);
    }
    return trial;
}

gboolean search_next(Search *search, double now_s, SearchJob *job) {
    if (now_s >= search->budget_s)
        return FALSE;
    Wish wish = advance(search, now_s).shrinking;
    *job = wish.finding ? wish.job : (SearchJob){draw(search, now_s), PURPOSE_SEARCH, 0};
    search->running++;
    if (job->purpose != PURPOSE_SHRINK)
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

static void note_violation(Search *search, double now_s, ScheduleTrial *trial,
                           InvariantId invariant) {
    search->totals.violations[invariant]++;
    search->totals.accepted[invariant] += has_cause(search->accepted, invariant, trial);
    if (trial->witnesses[invariant].seen)
        return;
    ExploreFinding *finding = g_new(ExploreFinding, 1);
    *finding = (ExploreFinding){invariant, trial, trial, .found_s = now_s};
    g_ptr_array_add(search->findings, finding);
}

gboolean search_observe(Search *search, double now_s, const SearchJob *job,
                        const Verdict *verdict) {
    SearchTotals *totals = &search->totals;
    Ruling ruling = trial_ruling(verdict);
    totals->runs++;
    totals->skipped += verdict->time == LAB_TIME_SKIP;
    totals->holds += ruling == RULING_HOLDS;
    totals->violated += ruling == RULING_VIOLATED;
    totals->inconclusive += ruling == RULING_INCONCLUSIVE;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (trial_violates(verdict, id))
            note_violation(search, now_s, job->trial, id);
    trial_finish(job->trial, job->purpose, verdict);
    search->running -= job->purpose != PURPOSE_CONFIRM;
    advance(search, now_s);
    gboolean novel = ruling != RULING_INCONCLUSIVE &&
                     novelty_add(search->novelty, job->trial->schedule, verdict->sequence);
    totals->sequences += novel;
    return novel;
}

void search_note_stall(Search *search, const SearchJob *job, const Verdict *verdict) {
    gboolean unaccepted = FALSE;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        unaccepted |= verdict->invariants[id].ruling == RULING_VIOLATED &&
                      !has_cause(search->accepted, id, job->trial);
    search->totals.violated_during_stall += unaccepted && run_stalled(verdict);
}

const GPtrArray *search_findings(const Search *search) {
    return search->findings;
}

const SearchTotals *search_totals(const Search *search) {
    return &search->totals;
}
