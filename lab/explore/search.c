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
    json_t *explained; /* invariant to the schedules that are accepted, or shrunk findings */
    json_t *accepted;  /* the same, for the accepted alone */
    json_t *numbers;   /* invariant to how many of its findings have been taken up */
    json_t *totals;
};

static void finding_free(gpointer data) {
    Finding *finding = data;
    g_free(finding->invariant);
    g_free(finding);
}

Search *search_new(Vocabulary *vocabulary, guint32 seed, int repeat, double budget_s) {
    Search *search = g_new(Search, 1);
    *search = (Search){
        .vocabulary = vocabulary,
        .rand = g_rand_new_with_seed(seed),
        .repeat = repeat,
        .budget_s = budget_s,
        .trials = trials_new(),
        .novelty = novelty_new(),
        .findings = g_ptr_array_new_with_free_func(finding_free),
        .explained = json_object(),
        .accepted = json_object(),
        .numbers = json_object(),
        .totals =
            json_pack("{s:i, s:i, s:i, s:i, s:i, s:{}, s:{}}", "runs", 0, "holds", 0, "violated", 0,
                      "inconclusive", 0, "sequences", 0, "violations", "accepted"),
    };
    return search;
}

void search_free(Search *search) {
    g_rand_free(search->rand);
    g_ptr_array_unref(search->findings);
    novelty_free(search->novelty);
    trials_free(search->trials);
    json_decref(search->explained);
    json_decref(search->accepted);
    json_decref(search->numbers);
    json_decref(search->totals);
    g_free(search);
}

static int count(json_t *counts, const char *key) {
    int total = (int)json_integer_value(json_object_get(counts, key)) + 1;
    json_object_set_new(counts, key, json_integer(total));
    return total;
}

static void add_cause(json_t *causes, const char *invariant, json_t *schedule) {
    if (!json_object_get(causes, invariant))
        json_object_set_new(causes, invariant, json_array());
    json_array_append(json_object_get(causes, invariant), schedule);
}

static gboolean has_cause(const json_t *causes, const char *invariant, const Trial *trial) {
    size_t index = 0;
    json_t *cause = NULL;
    json_array_foreach (json_object_get(causes, invariant), index, cause)
        if (schedule_includes(trial->schedule, cause))
            return TRUE;
    return FALSE;
}

void search_accept(Search *search, const char *invariant, json_t *schedule) {
    add_cause(search->accepted, invariant, schedule);
    add_cause(search->explained, invariant, schedule);
}

/* Each invariant's failures are shrunk one at a time, since the first often explains the rest. The
 * rest wait for the second half of the budget, so that one easy violation cannot use it all. */
static gboolean may_take_up(const Search *search, const Finding *finding, double now_s) {
    for (guint i = 0; i < search->findings->len; i++) {
        const Finding *other = search->findings->pdata[i];
        if (other->number && g_str_equal(other->invariant, finding->invariant) &&
            (!other->shrunk || now_s < search->budget_s / 2))
            return FALSE;
    }
    return TRUE;
}

static void drop_explained(Search *search) {
    for (guint i = search->findings->len; i-- > 0;) {
        const Finding *finding = search->findings->pdata[i];
        if (!finding->number && has_cause(search->explained, finding->invariant, finding->best))
            g_ptr_array_remove_index(search->findings, i);
    }
}

/* Each invariant's first finding comes before its others, and the rarer violation before the more
 * common, which is the less likely to be news. */
static gboolean is_more_urgent(const Search *search, const Finding *finding, const Finding *other) {
    if (!other || finding->number != other->number)
        return !other || finding->number < other->number;
    const json_t *counts = json_at(search->totals, "violations");
    return json_integer_value(json_at(counts, finding->invariant)) <
           json_integer_value(json_at(counts, other->invariant));
}

/* Brings every finding up to date, and returns whether one wants a run. */
static gboolean advance(Search *search, double now_s, Errand *errand) {
    const Finding *served = NULL;
    for (guint i = 0; i < search->findings->len; i++) {
        Finding *finding = search->findings->pdata[i];
        if (!finding->number && may_take_up(search, finding, now_s) &&
            !has_cause(search->explained, finding->invariant, finding->best))
            finding->number = count(search->numbers, finding->invariant);
        if (!finding->number || finding->shrunk)
            continue;
        Errand wanted;
        if (finding_advance(finding, search->trials, search->repeat, &wanted) &&
            is_more_urgent(search, finding, served)) {
            served = finding;
            *errand = wanted;
        }
        if (finding->shrunk) {
            finding->shrunk_s = now_s;
            add_cause(search->explained, finding->invariant, finding->best->schedule);
        }
    }
    drop_explained(search);
    return served != NULL;
}

static Trial *draw(Search *search, double now_s) {
    Trial *trial = NULL;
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

gboolean search_next(Search *search, double now_s, Errand *errand) {
    if (now_s >= search->budget_s)
        return FALSE;
    if (!advance(search, now_s, errand))
        *errand = (Errand){draw(search, now_s), PURPOSE_SEARCH, 0};
    if (errand->purpose != PURPOSE_SHRINK)
        errand->seed = g_rand_int_range(search->rand, 1, MOST_SEED);
    trials_start(search->trials, errand->trial, errand->purpose);
    return TRUE;
}

static void note_violation(Search *search, double now_s, Trial *trial, const char *invariant) {
    count(json_object_get(search->totals, "violations"), invariant);
    if (has_cause(search->accepted, invariant, trial))
        count(json_object_get(search->totals, "accepted"), invariant);
    if (json_object_get(trial->witnesses, invariant))
        return;
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){g_strdup(invariant), trial, trial, .found_s = now_s};
    g_ptr_array_add(search->findings, finding);
}

gboolean search_observe(Search *search, double now_s, const Errand *errand, const json_t *report) {
    const char *verdict = json_text_at(report, "verdict");
    count(search->totals, "runs");
    count(search->totals, verdict);
    g_auto(GStrv) violations = json_to_strv(json_object_get(report, "violations"));
    for (char **name = violations; *name; name++)
        note_violation(search, now_s, errand->trial, *name);
    trial_finish(errand->trial, errand->purpose, report);
    Errand ignored;
    advance(search, now_s, &ignored);
    gboolean novel =
        !g_str_equal(verdict, "inconclusive") &&
        novelty_add(search->novelty, errand->trial->schedule, json_object_get(report, "sequence"));
    if (novel)
        count(search->totals, "sequences");
    return novel;
}

const GPtrArray *search_findings(const Search *search) {
    return search->findings;
}

json_t *search_totals(const Search *search) {
    return search->totals;
}
