/* The search, against made-up systems whose failures are known. */
#include "lab/explore/ground.h"
#include "lab/explore/novelty.h"
#include "lab/explore/schedule.h"
#include "lab/explore/search.h"
#include "stacks/stack.h"
#include "tests/support/testing.h"

#define FROZEN "{pause: {node: primary, process: agent}}"
#define CLOCK_THEN_KILL "{clock: {node: primary, step: -120s}}, {kill: {node: primary}}"

enum { LANES = 4, REPEAT = 4, RUN_S = 20 };

static json_t *from_yaml(const char *text) {
    g_autoptr(Yaml) tree = yaml_parse("test", text, strlen(text), NULL);
    g_assert_nonnull(tree);
    return yaml_to_json(tree);
}

static gboolean allow(const json_t *schedule G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED) {
    return TRUE;
}

/* It fails when a schedule has the cause's faults and does not heal at once after its last. */
typedef struct {
    const char *invariant, *cause;
    guint one_in; /* of the seeds */
} Bug;

static json_t *simulate(const Bug *bugs, const Errand *errand) {
    const json_t *schedule = errand->trial->schedule;
    json_t *violations = json_array();
    for (; bugs->invariant; bugs++) {
        g_autoptr(json_t) cause = from_yaml(bugs->cause);
        if (schedule_includes(schedule, cause) && errand->seed % bugs->one_in == 0 &&
            !schedule_is_fault(json_array_get(schedule, json_array_size(schedule) - 1)))
            json_array_append_new(violations, json_string(bugs->invariant));
    }
    return json_pack("{s:s, s:o, s:I, s:[o]}", "verdict",
                     json_array_size(violations) ? "violated" : "holds", "violations", violations,
                     "seed", (json_int_t)errand->seed, "sequence",
                     json_sprintf("n1 primary t%zu", json_array_size(schedule)));
}

/* Runs end out of order, as labs do. Returns a digest of all that was run. */
static guint drive(Search *search, const Bug *bugs) {
    Errand lanes[LANES];
    guint digest = 0;
    for (int busy = 0, tick = 0;; tick++) {
        while (busy < LANES && search_next(search, tick * RUN_S, &lanes[busy]))
            busy++;
        if (busy == 0)
            return digest;
        Errand *ended = &lanes[tick % busy];
        g_autoptr(json_t) report = simulate(bugs, ended);
        g_autofree char *text = schedule_text(ended->trial->schedule, ";");
        digest = digest * 31 + g_str_hash(text) + ended->seed;
        search_observe(search, tick * RUN_S, ended, report);
        *ended = lanes[--busy];
    }
}

typedef struct {
    Vocabulary *vocabulary;
    Search *search;
} Trip;

static Trip trip_new(guint32 seed, int runs) {
    Vocabulary *vocabulary = vocabulary_new(NULL, allow, NULL, NULL);
    return (Trip){vocabulary, search_new(vocabulary, seed, REPEAT, runs * RUN_S)};
}

static void trip_clear(Trip *trip) {
    search_free(trip->search);
    vocabulary_free(trip->vocabulary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trip, trip_clear)

static const Finding *only_finding(const Trip *trip) {
    const GPtrArray *findings = search_findings(trip->search);
    g_assert_cmpuint(findings->len, ==, 1);
    return findings->pdata[0];
}

static void assert_shrunk_to(const Finding *finding, const char *faults) {
    g_autoptr(json_t) cause = from_yaml(faults);
    g_assert_true(finding->shrunk);
    g_assert_true(schedule_includes(finding->best->schedule, cause));
    g_assert_cmpuint(json_array_size(finding->best->schedule), ==, json_array_size(cause) + 1);
}

static void test_finds_and_shrinks(void) {
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_auto(Trip) trip = trip_new(seed, 100);
        drive(trip.search, (Bug[]){{"single_acker", "[" FROZEN "]", 1}, {0}});
        const Finding *finding = only_finding(&trip);
        assert_shrunk_to(finding, "[" FROZEN "]");
        g_assert_cmpint(trial_hits(finding->best, "single_acker"), ==, REPEAT);
    }
}

static void test_two_faults(void) {
    g_auto(Trip) trip = trip_new(1, 1500);
    drive(trip.search, (Bug[]){{"durability", "[" CLOCK_THEN_KILL "]", 1}, {0}});
    assert_shrunk_to(only_finding(&trip), "[" CLOCK_THEN_KILL "]");
}

static void test_two_causes(void) {
    g_auto(Trip) trip = trip_new(3, 300);
    drive(trip.search, (Bug[]){{"durability", "[" FROZEN "]", 1},
                               {"durability", "[{kill: {node: primary}}]", 1},
                               {0}});
    const GPtrArray *findings = search_findings(trip.search);
    g_assert_cmpuint(findings->len, ==, 2);
    g_assert_true(((Finding *)findings->pdata[1])->shrunk);
}

static void test_flaky_rate(void) {
    int hits = 0;
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_auto(Trip) trip = trip_new(seed, 300);
        drive(trip.search, (Bug[]){{"single_acker", "[" FROZEN "]", 2}, {0}});
        const Finding *finding = only_finding(&trip);
        assert_shrunk_to(finding, "[" FROZEN "]");
        int own = trial_hits(finding->best, "single_acker");
        g_autoptr(json_t) head = json_object();
        g_autofree char *file = finding_scenario(finding, head, "");
        assert_contains(file, own == REPEAT ? "single_acker: violated" : "single_acker: any");
        hits += own;
    }
    /* Half of 40, and not the higher rate that counting the runs which chose it would give. */
    g_assert_cmpint(hits, >=, 12);
    g_assert_cmpint(hits, <=, 28);
}

static void test_accept(void) {
    const Bug bugs[] = {{"durability", "[{kill: {node: primary}}]", 1},
                        {"single_acker", "[" FROZEN "]", 1},
                        {"single_acker", "[{disk_full: {node: primary}}]", 1},
                        {0}};
    g_auto(Trip) trip = trip_new(1, 200);
    g_autoptr(json_t) always = json_array();
    g_autoptr(json_t) frozen = from_yaml("[" FROZEN ", {wait: 5s}]");
    search_accept(trip.search, "durability", always);
    search_accept(trip.search, "single_acker", frozen);
    drive(trip.search, bugs);
    assert_shrunk_to(only_finding(&trip), "[{disk_full: {node: primary}}]");
    g_assert_cmpint(json_integer_value(json_at(search_totals(trip.search), "accepted.durability")),
                    >, 0);
}

static void test_seeded(void) {
    guint digests[3];
    for (int i = 0; i < 3; i++) {
        g_auto(Trip) trip = trip_new(i / 2, 40);
        digests[i] = drive(trip.search, (Bug[]){{0}});
        g_assert_cmpuint(search_findings(trip.search)->len, ==, 0);
    }
    g_assert_cmpuint(digests[0], ==, digests[1]);
    g_assert_cmpuint(digests[0], !=, digests[2]);
}

static void test_novelty(void) {
    Novelty *novelty = novelty_new();
    g_autoptr(json_t) common = from_yaml("[{kill: {node: standby}}]");
    g_autoptr(json_t) rare = from_yaml("[" FROZEN "]");
    g_autoptr(json_t) failover = from_yaml("[n1 primary t1, n2 primary t2, n1 standby]");
    g_autoptr(json_t) renamed = from_yaml("[n1 primary t1, n3 primary t2, n1 standby]");
    g_autoptr(json_t) back = from_yaml("[n1 primary t1, n1 primary t2, n1 standby]");
    g_assert_true(novelty_add(novelty, common, failover));
    for (int i = 0; i < 100; i++)
        g_assert_false(novelty_add(novelty, common, renamed));
    g_assert_true(novelty_add(novelty, rare, back));
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    int picks = 0;
    for (int i = 0; i < 20; i++)
        picks += novelty_pick(novelty, rand) == rare;
    g_assert_cmpint(picks, >=, 15);
    novelty_free(novelty);
}

static void test_file_reads_back(void) {
    g_autoptr(json_t) schedule = from_yaml(
        "[{sql: {node: 'no', run: \"SELECT 'é', 1; -- #\\n\", n: '12', m: 12}}, {wait: 1s}]");
    g_autoptr(json_t) head = from_yaml("{description: 'a: b'}");
    g_autofree char *text = schedule_scenario(schedule, head, NULL);
    g_autoptr(json_t) file = from_yaml(text);
    json_array_append_new(schedule, from_yaml("heal: all"));
    g_assert_true(json_equal(json_at(file, "steps"), schedule));
}

/* Whatever is drawn for a stack, `run` takes. */
static void test_every_stack(void) {
    g_autofree char *path = g_build_filename(testing_dir(), "drawn.yaml", NULL);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (const Stack *const *stack = stack_table; *stack; stack++) {
        g_autoptr(json_t) request =
            json_pack("{s:s, s:s}", "stack", (*stack)->name, "site", (*stack)->site);
        g_autoptr(json_t) names = NULL;
        g_autoptr(GError) error = NULL;
        g_autoptr(Vocabulary) vocabulary = ground_survey(request, NULL, &names, &error);
        g_assert_no_error(error);
        g_assert_cmpint(vocabulary_size(vocabulary), >=, 5);
        for (int i = 0; i < 10; i++) {
            g_autoptr(json_t) drawn = vocabulary_draw(vocabulary, rand);
            g_autoptr(json_t) varied = vocabulary_vary(vocabulary, drawn, rand);
            json_decref(ground_cell(request, varied, path, &error));
            g_assert_no_error(error);
        }
    }
}

static void test_bad_input(void) {
    const char *dir = testing_dir();
    const char *typo = testing_file(dir, "typo.yaml",
                                    "faults:\n  - kill: {node: primary}\n"
                                    "  - kill: {node: {one_of: [primry]}}\n");
    const char *calm = testing_file(dir, "calm.yaml", "steps: [{kill: {node: primary}}]\n");
    const char *cases[][3] = {
        {"--cluster", "sync-q3", "did you mean 'sync-q-3'"},
        {"--stack", "patrony", "did you mean 'patroni'"},
        {"--accept", "durabilty", "did you mean 'durability'"},
        {"--accept", calm, "calm.yaml:1: to be accepted"},
        {"--stop-at", "acker", "unknown invariant"},
        {"--budget", "soon", "--budget"},
        {"--jobs", "0", "--jobs"},
        {"--faults", typo, "typo.yaml:3: unknown node or role 'primry'"},
    };
    g_autofree char *results = g_build_filename(dir, "results", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ProcessResult) result =
            testing_pglab(STRV("explore", "--results", results, cases[i][0], cases[i][1]));
        assert_contains(result.err, cases[i][2]);
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    }
    g_assert_false(g_file_test(results, G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/explore/finds-and-shrinks", test_finds_and_shrinks);
    g_test_add_func("/explore/two-faults", test_two_faults);
    g_test_add_func("/explore/two-causes", test_two_causes);
    g_test_add_func("/explore/flaky-rate", test_flaky_rate);
    g_test_add_func("/explore/accept", test_accept);
    g_test_add_func("/explore/seeded", test_seeded);
    g_test_add_func("/explore/novelty", test_novelty);
    g_test_add_func("/explore/file-reads-back", test_file_reads_back);
    g_test_add_func("/explore/every-stack", test_every_stack);
    g_test_add_func("/explore/bad-input", test_bad_input);
    return g_test_run();
}
