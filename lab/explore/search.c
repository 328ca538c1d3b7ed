#include "lab/explore/search.h"

#include "lab/explore/novelty.h"
#include "lab/explore/schedule.h"

enum { DRAWS_FOR_A_NEW_SCHEDULE = 20, MOST_SEED = 1000000000 };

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
    int taken_up[INVARIANT_COUNT];      /* how many findings */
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
            (!other->shrunk || now_s < search->budget_s / 2))
            return FALSE;
    }
    return TRUE;
}

static void drop_explained(Search *search) {
    for (guint i = search->findings->len; i-- > 0;) {
        const ExploreFinding *finding = search->findings->pdata[i];
        if (!finding->number && has_cause(search->explained, finding->invariant, finding->best))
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

/* Brings every finding up to date, and returns whether one wants a run. */
static gboolean advance(Search *search, double now_s, SearchJob *job) {
    const ExploreFinding *served = NULL;
    for (guint i = 0; i < search->findings->len; i++) {
        ExploreFinding *finding = search->findings->pdata[i];
        if (!finding->number && may_take_up(search, finding, now_s) &&
            !has_cause(search->explained, finding->invariant, finding->best))
            finding->number = ++search->taken_up[finding->invariant];
        if (!finding->number || finding->shrunk)
            continue;
        SearchJob wanted;
        if (finding_advance(finding, search->trials, search->repeat, &wanted) &&
            is_more_urgent(search, finding, served)) {
            served = finding;
            *job = wanted;
        }
        if (finding->shrunk) {
            finding->shrunk_s = now_s;
            json_array_append(search->explained[finding->invariant], finding->best->schedule);
        }
    }
    drop_explained(search);
    return served != NULL;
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
    if (!advance(search, now_s, job))
        *job = (SearchJob){draw(search, now_s), PURPOSE_SEARCH, 0};
    if (job->purpose != PURPOSE_SHRINK)
        job->seed = g_rand_int_range(search->rand, 1, MOST_SEED);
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
    totals->holds += ruling == RULING_HOLDS;
    totals->violated += ruling == RULING_VIOLATED;
    totals->inconclusive += ruling == RULING_INCONCLUSIVE;
    for (InvariantId id = 0; id < INVARIANT_COUNT; id++)
        if (trial_violates(verdict, id))
            note_violation(search, now_s, job->trial, id);
    trial_finish(job->trial, job->purpose, verdict);
    SearchJob ignored;
    advance(search, now_s, &ignored);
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
