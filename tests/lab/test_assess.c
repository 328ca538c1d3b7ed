/* What an assessment makes of its runs: the gate, the advice and the reports. The runs are made up,
 * since no real cluster gives a wrong or a lucky one on demand. */
#include <math.h>

#include "lab/assess/assess.h"
#include "lab/assess/cases.h"
#include "lab/assess/gate.h"
#include "report/assessment/words.h"
#include "tests/support/testing.h"

typedef struct {
    double lost_s, down_s;
    EndedBy ended_by;
    gboolean split, doubt, gap;
} Outcome;

/* What a run of the case with this variant and seed comes to. */
typedef Outcome (*World)(const char *scenario, const char *variant, gint64 seed);

static const char offered[] =
    "{\"format\": 1, \"changes\": ["
    "{\"aim\": \"loss\", \"title\": \"Cure\", \"place\": \"Here\", \"set\": {\"synchronous_mode\": "
    "true}},"
    "{\"aim\": \"loss\", \"title\": \"Placebo\", \"place\": \"Here\", \"set\": "
    "{\"check_timeline\": true}},"
    "{\"aim\": \"store_downtime\", \"title\": \"Rash\", \"place\": \"Here\", \"set\": "
    "{\"failsafe_mode\": true}},"
    "{\"aim\": \"split_brain\", \"title\": \"Needless\", \"place\": \"Here\", \"set\": "
    "{\"watchdog.mode\": \"required\"}},"
    "{\"aim\": \"timers\", \"title\": \"own\", \"place\": \"Here\", \"set\": {}},"
    "{\"aim\": \"timers\", \"title\": \"quick\", \"place\": \"Here\", \"set\": {\"ttl\": 20, "
    "\"loop_wait\": 5, \"retry_timeout\": 5}}]}";

static void add_run(Matrix *matrix, Cell *cell, gint64 seed, Outcome outcome, const char *dir) {
    Verdict *verdict = arena_take(matrix->arena, verdict_new(), (GDestroyNotify)verdict_free);
    for (InvariantId id = 0; id <= INVARIANT_CONVERGENCE; id++)
        verdict->invariants[id].ruling = outcome.doubt ? RULING_INCONCLUSIVE : RULING_HOLDS;
    if (outcome.split)
        verdict->invariants[INVARIANT_SINGLE_ACKER].ruling = RULING_VIOLATED;
    if (outcome.gap)
        verdict->invariants[INVARIANT_ARCHIVE] =
            (Judgement){RULING_VIOLATED, .text = "the archive has a gap"};
    if (outcome.doubt)
        verdict_add_doubt(verdict, DOUBT_FAULT, "the <b>fault</b> did not take");
    gboolean violated = outcome.lost_s > 0 || outcome.split;
    verdict->ruling = violated        ? RULING_VIOLATED
                      : outcome.doubt ? RULING_INCONCLUSIVE
                                      : RULING_HOLDS;
    verdict->status = violated ? STATUS_FAILED : outcome.doubt ? STATUS_INCONCLUSIVE : STATUS_OK;
    verdict->seed = seed;
    verdict->run_dir = dir;
    verdict->time = run_spec_skips(cell->spec) ? LAB_TIME_SKIP : LAB_TIME_REAL;
    verdict->loss_window_s = outcome.lost_s;
    verdict->lost_clean_acks = (gint64)outcome.lost_s * 10;
    verdict->two_primaries_s = outcome.split ? 9 : 0;
    verdict->downtime = (Outage){.seconds = outcome.down_s, .ended_by = outcome.ended_by};
    g_array_append_val(verdict->outages, verdict->downtime);
    if (outcome.ended_by == ENDED_BY_FAILOVER)
        ARRAY_ADD(Failover, verdict->failovers, .at_s = outcome.down_s);
    matrix_add_run(matrix, cell,
                   &(MatrixRun){verdict, .page = arena_printf(matrix->arena, "runs/%u/report.html",
                                                              matrix->runs->len)});
}

static void run_what_is_left(Assessment *assessment, World world, const char *dir) {
    MATRIX_EACH(Cell, cell, assessment->matrix->cells) {
        g_autofree char *variant = g_strconcat(cell->name.config, " ", cell->name.variant, NULL);
        for (guint i = cell->runs->len; i < cell->seeds->len; i++) {
            gint64 seed = g_array_index(cell->seeds, gint64, i);
            add_run(assessment->matrix, cell, seed,
                    world(cell->name.scenario + strlen("assess/"), variant, seed), dir);
        }
    }
}

static Assessment *assess(AssessRequest request, World world) {
    g_autoptr(Arena) arena = arena_new();
    request.spec = (RunSpec){.cluster = "async-3", .arena = arena};
    request.repeat = request.repeat ?: 5;
    const char *dir = testing_dir();
    testing_file(dir, "run.json", offered);
    g_autoptr(GError) error = NULL;
    Assessment *assessment = assess_plan(&request, &error);
    g_assert_no_error(error);
    for (int round = 1; round <= 3; round++) {
        if (round > 1)
            assess_grow(assessment, &request, round);
        run_what_is_left(assessment, world, dir);
    }
    gate_judge(assessment);
    return assessment;
}

static const AssessedCase *case_of(const Assessment *assessment, const char *name) {
    return assessment_case(assessment, assess_find_case(assessment, name));
}

static const TriedChange *change_of(const Assessment *assessment, const char *title) {
    ARRAY_EACH(const TriedChange, tried, assessment->changes) {
        if (g_str_equal(tried->change.title, title))
            return tried;
    }
    return NULL;
}

static Outcome usual(const char *scenario, const char *variant, gint64 seed) {
    gboolean synchronous = strstr(variant, "synchronous_mode=") != NULL;
    double failover = (strstr(variant, "ttl=20") ? 15 : 30) + (double)seed;
    if (g_str_equal(scenario, "cut-off"))
        return (Outcome){synchronous ? 0 : 10 + (double)seed, failover,
                         .ended_by = ENDED_BY_FAILOVER};
    if (g_str_equal(scenario, "crash"))
        return (Outcome){0, failover, .ended_by = ENDED_BY_FAILOVER, .gap = seed == 4};
    if (g_str_equal(scenario, "network-blip"))
        return (Outcome){0, 12,
                         .ended_by = strstr(variant, "ttl=20") ? ENDED_BY_FAILOVER : ENDED_BY_HEAL};
    if (g_str_equal(scenario, "store-lost") && strstr(variant, "failsafe"))
        return (Outcome){.split = TRUE};
    gboolean stuck = g_str_equal(scenario, "store-lost") || synchronous;
    return (Outcome){0, stuck ? 50 : 0, .ended_by = stuck ? ENDED_BY_HEAL : ENDED_BY_NONE};
}

#define CASES STRV("crash", "cut-off", "network-blip", "store-lost", "standbys-lost")

static void test_advice(void) {
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = CASES, .limits = {NAN, NAN}}, usual);
    g_assert_cmpint(assessment->status, ==, STATUS_OK);
    g_assert_true(change_of(assessment, "Cure")->recommended);
    g_assert_cmpstr(change_of(assessment, "Placebo")->why_not, ==,
                    "it was tried, and not seen to help");
    g_assert_cmpstr(change_of(assessment, "Rash")->why_not, ==,
                    "it made the case store-lost less safe");
    g_assert_null(change_of(assessment, "Needless"));
    g_assert_false(change_of(assessment, "quick")->recommended);

    g_autofree char *text = assessment_text(assessment);
    assert_contains(text, "ASSESSED in 5 cases. Acknowledged writes were lost in 1.");
    assert_contains(text, "5 of 5: up to 15 s, 150 writes  33 s (31 to 35 s)");
    assert_contains(text, "\"Never in 5\" runs rules out a rate above 46%");
    assert_contains(text, "    synchronous_mode: true\n");
    assert_contains(text, "It costs: Every standby is lost. Downtime was \"none\", and is \"2 of "
                          "2: the whole fault\"");
    assert_contains(text, "    --set synchronous_mode=true\n");
    assert_contains(text, "B. quick");
    assert_contains(text, "- The primary crashes, in 1 of 5 runs: the archive has a gap.");
    g_autofree char *page = assessment_html(assessment);
    g_autofree char *link =
        g_strdup_printf("<a href=\"./%s\">5 of 5: up to 15 s",
                        case_of(assessment, "cut-off")->given.loss_s.worst->page);
    g_assert_cmpint(case_of(assessment, "cut-off")->given.loss_s.worst->verdict->seed, ==, 5);
    assert_contains(page, link);
    assert_contains(page, "<svg");
}

static void test_three_seeds(void) {
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = CASES, .limits = {NAN, NAN}, .repeat = 3}, usual);
    g_assert_true(change_of(assessment, "Cure")->recommended);
    g_assert_false(change_of(assessment, "Placebo")->recommended);
    g_autofree char *text = assessment_text(assessment);
    assert_contains(text, "Downtime was \"none\", and is \"1 of 1: the whole fault\"");
}

static Outcome always_harmed(const char *scenario G_GNUC_UNUSED, const char *variant G_GNUC_UNUSED,
                             gint64 seed G_GNUC_UNUSED) {
    return (Outcome){10, 50, .ended_by = ENDED_BY_HEAL};
}

static void test_where_changes_are_tried(void) {
    for (int repeat = 3; repeat <= 4; repeat++) {
        g_autoptr(Assessment) assessment = assess(
            (AssessRequest){
                .cases = STRV("cut-off", "store-lost"), .limits = {NAN, NAN}, .repeat = repeat},
            always_harmed);
        const CaseRuns *cure = change_of(assessment, "Cure")->after;
        const CaseRuns *failsafe = change_of(assessment, "Rash")->after;
        g_assert_nonnull(cure[0].cell);
        g_assert_cmpint(cure[1].cell != NULL, ==, repeat == 4);
        g_assert_null(failsafe[0].cell);
        g_assert_nonnull(failsafe[1].cell);
    }
}

static void test_limits(void) {
    const char *file =
        testing_file(testing_dir(), "limits.yaml",
                     "\xef\xbb\xbfmax-loss: 1h\r\nmax-downtime: 25s\r\ncases:\r\n"
                     "  cut-off: {max-downtime: any}\r\n  disk-full: {max-loss: 0s}\r\n");
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = CASES, .limits = {14, NAN}, .limits_file = file}, usual);
    g_assert_cmpint(assessment->status, ==, STATUS_FAILED);
    const AssessedCase *cut = case_of(assessment, "cut-off");
    g_assert_cmpstr(
        cut->why, ==,
        "15.0 s of acknowledged writes were lost; the limit is 14 s. It failed in real time too");
    g_assert_cmpuint(cut->in_real_time.cell->runs->len, ==, 1);
    assert_contains(case_of(assessment, "crash")->why, "down for 35.0 s; the limit is 25 s");
    g_assert_cmpint(case_of(assessment, "network-blip")->result, ==, CASE_PASSED);
    g_assert_null(case_of(assessment, "network-blip")->in_real_time.cell);

    g_assert_true(change_of(assessment, "quick")->recommended);
    g_autofree char *text = assessment_markdown(assessment);
    assert_contains(text, "| The primary's network blips | Needless failovers | [never in 5]");
    g_autofree char *junit = assessment_junit(assessment);
    assert_contains(junit, "failures=\"3\"");
}

/* The seconds are then only the scenario's own wait. */
static void test_down_throughout_passes_any_limit(void) {
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = CASES, .limits = {NAN, 3600}, .no_advice = TRUE}, usual);
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        g_assert_cmpint(assessed->result, ==,
                        g_str_equal(assessed->name, "store-lost") ? CASE_FAILED : CASE_PASSED);
    }
    g_assert_cmpuint(assessment->changes->len, ==, 0);
}

static Outcome only_when_skipping(const char *scenario G_GNUC_UNUSED, const char *variant,
                                  gint64 seed) {
    return (Outcome){.lost_s =
                         seed == 2 && strstr(variant, "time=skip") && !strstr(variant, "=true")};
}

static void test_unconfirmed(void) {
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = STRV("crash"), .limits = {0, NAN}}, only_when_skipping);
    g_assert_cmpint(assessment->status, ==, STATUS_INCONCLUSIVE);
    assert_contains(case_of(assessment, "crash")->why, "No run in real time has confirmed");
    g_assert_cmpuint(case_of(assessment, "crash")->in_real_time.cell->runs->len, ==, 5);
    /* None in five, after one in five, would be luck. */
    g_assert_false(change_of(assessment, "Cure")->recommended);
    assert_contains(change_of(assessment, "Cure")->why_not, "too rare for a trial to tell");
    g_assert_null(change_of(assessment, "Cure")->after[0].cell);
}

static Outcome doubtful(const char *scenario, const char *variant G_GNUC_UNUSED, gint64 seed) {
    return (Outcome){.doubt = seed == 3 || g_str_equal(scenario, "cut-off")};
}

static void test_no_evidence(void) {
    g_autoptr(Assessment) assessment =
        assess((AssessRequest){.cases = STRV("crash", "cut-off"), .limits = {0, 60}}, doubtful);
    g_assert_cmpint(assessment->status, ==, STATUS_INCONCLUSIVE);
    g_autofree char *text = assessment_text(assessment), *page = assessment_html(assessment);
    assert_contains(text, "INCONCLUSIVE in 2 of 2 cases.\n");
    assert_contains(text, "never in 4");
    assert_contains(page, "the &lt;b&gt;fault&lt;/b&gt; did not take");
    g_autofree char *written = assessment_json(assessment);
    g_autoptr(json_t) json = json_loads(written, 0, NULL);
    const json_t *unknown = json_array_get(json_at(json, "cases"), 1);
    g_assert_true(json_is_null(json_at(unknown, "loss_window_s.max")));
    g_assert_true(json_is_null(json_at(unknown, "downtime_s.median")));
}

static Outcome safer_before(const char *scenario, const char *variant, gint64 seed) {
    return usual(scenario,
                 g_str_has_prefix(variant, "baseline") ? "synchronous_mode=true" : variant, seed);
}

static void test_baseline(void) {
    g_autoptr(Assessment) assessment = assess(
        (AssessRequest){
            .cases = CASES, .limits = {NAN, NAN}, .baseline = "sync-q-3", .no_advice = TRUE},
        safer_before);
    ARRAY_EACH(const AssessedCase, assessed, assessment->cases) {
        g_assert_cmpint(assessed->result, ==,
                        g_str_equal(assessed->name, "cut-off") ? CASE_FAILED : CASE_PASSED);
    }
    g_autofree char *text = assessment_text(assessment);
    assert_contains(text, "worse than the baseline. Data lost was \"never in 5\"");
    g_assert_true(g_regex_match_simple("Every standby is lost +Downtime .* better", text, 0, 0));
}

static void test_rate_ruled_out(void) {
    g_assert_cmpfloat(rate_ruled_out(20), ==, 14);
    g_assert_cmpfloat(rate_ruled_out(300), ==, 1);
}

static void test_knows_the_file(void) {
    const char *manifest =
        testing_file(testing_dir(), "db.yaml",
                     "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: {instances: 3}\n");
    g_auto(ProcessResult) cnpg = testing_pglab(STRV("assess", manifest, "--dry-run"));
    assert_contains(cnpg.out, "   2  assess/crash on cnpg");
    assert_contains(cnpg.out, "   0  assess/disk-full");
    g_auto(ProcessResult) patroni =
        testing_pglab(STRV("assess", "docs/examples/patroni.yml", "--no-advice", "--dry-run"));
    assert_contains(patroni.out, "   5  assess/zone-lost on patroni, patroni nodes.n1.zone=a");
    assert_contains(patroni.out, "  65  runs in all");
    g_auto(GStrv) files = shipped_list("scenarios/assess", ".yaml");
    g_assert_cmpuint(g_strv_length(files), ==, g_strv_length((char **)assess_case_names));
    g_auto(ProcessResult) plain =
        testing_pglab(STRV("assess", "async-3", "--stack=postgres", "--repeat=5", "--dry-run"));
    assert_contains(plain.out, "   0  assess/store-lost");
    assert_contains(plain.out, "   5  assess/crash on postgres");
}

static void test_refusals(void) {
    const char *dir = testing_dir();
    const char *const cases[][3] = {
        {"--max-loss", "none", "--max-loss"},
        {"--case", "crsh", "did you mean 'crash'"},
        {"--case", "crash,crash", "two cases are called crash"},
        {"--case", testing_file(dir, "own.yaml", "steps:\n- kil: {}\n"),
         "own.yaml:2: unknown step"},
        {"--hold", "5s", "leave out --hold"},
        {"--set", "instances=0", "instances"},
        {"--baseline", "async3", "--baseline: unknown cluster"},
        {"--limits", testing_file(dir, "a.yaml", "max_loss: 0s\n"), "a.yaml:1: "},
        {"--limits", testing_file(dir, "b.yaml", "cases:\n  crsh: {}\n"), "b.yaml:2: unknown case"},
        {"--limits", testing_file(dir, "c.yaml", "\nmax-loss: soon\n"), "c.yaml:2: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ProcessResult) result =
            testing_pglab(STRV("assess", "async-3", cases[i][0], cases[i][1], "--results", dir));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
        assert_contains(result.err, cases[i][2]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/assess/advice", test_advice);
    g_test_add_func("/assess/three-seeds", test_three_seeds);
    g_test_add_func("/assess/where-changes-are-tried", test_where_changes_are_tried);
    g_test_add_func("/assess/limits", test_limits);
    g_test_add_func("/assess/down-throughout", test_down_throughout_passes_any_limit);
    g_test_add_func("/assess/unconfirmed", test_unconfirmed);
    g_test_add_func("/assess/no-evidence", test_no_evidence);
    g_test_add_func("/assess/baseline", test_baseline);
    g_test_add_func("/assess/rate-ruled-out", test_rate_ruled_out);
    g_test_add_func("/assess/knows-the-file", test_knows_the_file);
    g_test_add_func("/assess/refusals", test_refusals);
    return g_test_run();
}
