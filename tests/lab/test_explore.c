/* The search, against made-up systems whose failures are known. */
#include "lab/explore/novelty.h"
#include "lab/explore/schedule.h"
#include "lab/explore/search.h"
#include "lab/explore/subject.h"
#include "lab/run/plan.h"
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
    InvariantId invariant;
    const char *cause;
    guint one_in; /* of the seeds */
    gboolean (*in_real_time)(
        const SearchJob *job); /* if the search skips: whether it shows there */
} Bug;

static Verdict *simulate(const Bug *bugs, const SearchJob *job) {
    const json_t *schedule = job->trial->schedule;
    Verdict *verdict = verdict_new();
    verdict->ruling = RULING_HOLDS;
    verdict->time =
        bugs->in_real_time && job->purpose != PURPOSE_CONFIRM ? LAB_TIME_SKIP : LAB_TIME_REAL;
    for (; bugs->cause; bugs++) {
        if (job->purpose == PURPOSE_CONFIRM && bugs->in_real_time && !bugs->in_real_time(job))
            continue;
        g_autoptr(json_t) cause = from_yaml(bugs->cause);
        if (schedule_includes(schedule, cause) && job->seed % bugs->one_in == 0 &&
            !schedule_is_fault(json_array_get(schedule, json_array_size(schedule) - 1)))
            verdict->ruling = verdict->invariants[bugs->invariant].ruling = RULING_VIOLATED;
    }
    verdict->seed = job->seed;
    g_autofree char *change = g_strdup_printf("n1 primary t%zu", json_array_size(schedule));
    verdict->sequence = arena_strv(verdict->arena, g_strdupv((char **)STRV(change)));
    return verdict;
}

/* Runs end out of order, as labs do. Returns a digest of all that was run. */
static guint drive(Search *search, const Bug *bugs) {
    SearchJob lanes[LANES];
    guint digest = 0;
    for (int busy = 0, tick = 0;; tick++) {
        while (busy < LANES && (search_next_confirmation(search, tick * RUN_S, &lanes[busy]) ||
                                search_next(search, tick * RUN_S, &lanes[busy])))
            busy++;
        if (busy == 0)
            return digest;
        SearchJob *ended = &lanes[tick % busy];
        g_autoptr(Verdict) verdict = simulate(bugs, ended);
        g_autofree char *text = schedule_text(ended->trial->schedule, ";");
        digest = digest * 31 + g_str_hash(text) + ended->seed;
        search_observe(search, tick * RUN_S, ended, verdict);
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

static const ExploreFinding *only_finding(const Trip *trip) {
    const GPtrArray *findings = search_findings(trip->search);
    g_assert_cmpuint(findings->len, ==, 1);
    return findings->pdata[0];
}

static void assert_shrunk_to(const ExploreFinding *finding, const char *faults) {
    g_autoptr(json_t) cause = from_yaml(faults);
    g_assert_true(finding->shrunk);
    g_assert_true(schedule_includes(finding->best->schedule, cause));
    g_assert_cmpuint(json_array_size(finding->best->schedule), ==, json_array_size(cause) + 1);
}

static void test_finds_and_shrinks(void) {
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_auto(Trip) trip = trip_new(seed, 100);
        drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, NULL}, {0}});
        const ExploreFinding *finding = only_finding(&trip);
        assert_shrunk_to(finding, "[" FROZEN "]");
        g_assert_cmpint(finding->best->hits[INVARIANT_SINGLE_ACKER], ==, REPEAT);
    }
}

static void test_two_faults(void) {
    g_auto(Trip) trip = trip_new(1, 1500);
    drive(trip.search, (Bug[]){{INVARIANT_DURABILITY, "[" CLOCK_THEN_KILL "]", 1, NULL}, {0}});
    assert_shrunk_to(only_finding(&trip), "[" CLOCK_THEN_KILL "]");
}

static void test_two_causes(void) {
    g_auto(Trip) trip = trip_new(3, 300);
    drive(trip.search, (Bug[]){{INVARIANT_DURABILITY, "[" FROZEN "]", 1, NULL},
                               {INVARIANT_DURABILITY, "[{kill: {node: primary}}]", 1, NULL},
                               {0}});
    const GPtrArray *findings = search_findings(trip.search);
    g_assert_cmpuint(findings->len, ==, 2);
    g_assert_true(((ExploreFinding *)findings->pdata[1])->shrunk);
}

static void test_flaky_rate(void) {
    int hits = 0;
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_auto(Trip) trip = trip_new(seed, 300);
        drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 2, NULL}, {0}});
        const ExploreFinding *finding = only_finding(&trip);
        assert_shrunk_to(finding, "[" FROZEN "]");
        int own = finding->best->hits[INVARIANT_SINGLE_ACKER];
        g_autoptr(json_t) head = json_object();
        g_autofree char *file = finding_scenario(finding, head, "");
        assert_contains(file, own == REPEAT ? "single_acker: violated" : "single_acker: any");
        hits += own;
    }
    /* Half of 40, and not the higher rate that counting the runs which chose it would give. */
    g_assert_cmpint(hits, >=, 12);
    g_assert_cmpint(hits, <=, 28);
}

static gboolean each_time(const SearchJob *job G_GNUC_UNUSED) {
    return TRUE;
}

static gboolean never(const SearchJob *job G_GNUC_UNUSED) {
    return FALSE;
}

static gboolean with_odd_seeds(const SearchJob *job) {
    return job->seed % 2;
}

static gboolean unless_shrunk(const SearchJob *job) {
    return json_array_size(job->trial->schedule) > 2;
}

static void drive_frozen(const Trip *trip, gboolean (*in_real_time)(const SearchJob *)) {
    drive(trip->search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, in_real_time}, {0}});
}

static void test_confirms(void) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) head = json_object();
    g_auto(Trip) sure = trip_new(1, 100);
    drive_frozen(&sure, each_time);
    assert_shrunk_to(only_finding(&sure), "[" FROZEN "]");
    g_autofree char *file = finding_scenario(only_finding(&sure), head, "");
    assert_contains(file, "4 of 4 runs with fresh seeds while skipping time, and in ");
    assert_contains(file, "single_acker: violated");

    int missed = 0;
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_auto(Trip) chancy = trip_new(seed, 100);
        drive_frozen(&chancy, with_odd_seeds);
        g_assert_true(finding_is_real(only_finding(&chancy)));
        g_assert_cmpint(finding_summary(only_finding(&chancy), arena).witness.seed % 2, ==, 1);
        g_autofree char *text = finding_scenario(only_finding(&chancy), head, "");
        RealTimeRate rate = finding_summary(only_finding(&chancy), arena).real_time;
        missed += rate.reproduced < rate.of;
        assert_contains(text,
                        rate.reproduced < rate.of ? "single_acker: any" : "single_acker: violated");
    }
    g_assert_cmpint(missed, >, 0);
}

static void test_confirms_what_it_began_with(void) {
    g_autoptr(Arena) arena = arena_new();
    g_auto(Trip) trip = trip_new(1, 300);
    drive_frozen(&trip, unless_shrunk);
    int real = 0;
    MATRIX_EACH(const ExploreFinding, finding, search_findings(trip.search)) {
        FindingSummary summary = finding_summary(finding, arena);
        real += finding_is_real(finding);
        g_assert_true(!finding_is_real(finding) ||
                      (!summary.shrunk && json_array_size(summary.steps) > 2));
    }
    g_assert_cmpint(real, >, 0);
}

/* Wherever the budget ends, each failure has had its tries, and none hides a real one. */
static void test_unconfirmed(void) {
    g_autoptr(Arena) arena = arena_new();
    for (int runs = 10; runs <= 150; runs += 20) {
        g_auto(Trip) trip = trip_new(1, runs);
        drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, never},
                                   {INVARIANT_SINGLE_ACKER, "[{kill: {node: primary}}]", 1, never},
                                   {0}});
        MATRIX_EACH(const ExploreFinding, finding, search_findings(trip.search)) {
            g_assert_false(finding_is_real(finding));
            g_assert_true(!finding->number ||
                          (finding->settled && finding_summary(finding, arena).real_time.of >= 3));
        }
    }
    g_auto(Trip) trip = trip_new(3, 300);
    drive(trip.search, (Bug[]){{INVARIANT_DURABILITY, "[" FROZEN "]", 1, never},
                               {INVARIANT_DURABILITY, "[{kill: {node: primary}}]", 1, each_time},
                               {0}});
    int real = 0;
    MATRIX_EACH(const ExploreFinding, finding, search_findings(trip.search)) {
        real += finding_is_real(finding);
    }
    g_assert_cmpint(real, >, 0);
    g_assert_cmpint(real, <, search_findings(trip.search)->len);
}

static void test_unconfirmed_is_no_finding(void) {
    g_autoptr(Arena) arena = arena_new();
    GArray *none = arena_array(arena, sizeof(FindingSummary));
    ExploreRecord record = {.subject = {.stack = "patroni", .config = "async-3"},
                            .folder = "out",
                            .runs = none,
                            .findings = none,
                            .not_shrunk = none,
                            .unconfirmed = arena_array(arena, sizeof(FindingSummary)),
                            .totals = {.runs = 9, .holds = 8, .skipped = 6}};
    ARRAY_ADD(FindingSummary, record.unconfirmed, .invariant = "durability", .text = "a step",
              .command = "pglab run", .real_time.of = 3);
    g_autofree char *text = explore_text(&record);
    assert_contains(text, "0 findings and 1 unconfirmed");
    assert_contains(text, "in real time in 0 of 3");
    g_assert_cmpint(explore_status(&record), ==, STATUS_OK);
    g_array_index(record.unconfirmed, FindingSummary, 0).real_time.of = 0;
    g_assert_cmpint(explore_status(&record), ==, STATUS_INCONCLUSIVE);
}

static void test_skips_where_it_can(void) {
    RunSpec specs[] = {{0}, {.time = "real"}, {.site = "kind"}, {.stack = "cnpg"}};
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        cell_prefer_skipping(&specs[i]);
        g_assert_cmpint(run_spec_skips(&specs[i]), ==, i == 0);
    }
}

static void test_accept(void) {
    const Bug bugs[] = {{INVARIANT_DURABILITY, "[{kill: {node: primary}}]", 1, NULL},
                        {INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, NULL},
                        {INVARIANT_SINGLE_ACKER, "[{disk_full: {node: primary}}]", 1, NULL},
                        {0}};
    g_auto(Trip) trip = trip_new(1, 200);
    g_autoptr(json_t) always = json_array();
    g_autoptr(json_t) frozen = from_yaml("[" FROZEN ", {wait: 5s}]");
    search_accept(trip.search, INVARIANT_DURABILITY, always);
    search_accept(trip.search, INVARIANT_SINGLE_ACKER, frozen);
    drive(trip.search, bugs);
    assert_shrunk_to(only_finding(&trip), "[{disk_full: {node: primary}}]");
    g_assert_cmpint(search_totals(trip.search)->accepted[INVARIANT_DURABILITY], >, 0);
}

static void test_stall(void) {
    g_auto(Trip) trip = trip_new(1, 10);
    g_autoptr(json_t) always = json_array();
    search_accept(trip.search, INVARIANT_DURABILITY, always);
    for (InvariantId id = INVARIANT_DURABILITY; id <= INVARIANT_SINGLE_ACKER; id++) {
        SearchJob job;
        g_assert_true(search_next(trip.search, 0, &job));
        g_autoptr(Verdict) verdict = verdict_new();
        verdict->ruling = verdict->invariants[id].ruling = RULING_VIOLATED;
        verdict_add_doubt(verdict, DOUBT_STALL, "all stood still");
        search_note_stall(trip.search, &job, verdict);
        search_observe(trip.search, 0, &job, verdict);
    }
    g_assert_cmpuint(search_findings(trip.search)->len, ==, 0);
    g_assert_cmpint(search_totals(trip.search)->violated_during_stall, ==, 1);

    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(FindingSummary));
    ExploreRecord record = {.findings = none,
                            .not_shrunk = none,
                            .unconfirmed = none,
                            .totals = {.runs = 9, .holds = 9}};
    g_assert_cmpint(explore_status(&record), ==, STATUS_OK);
    record.totals.violated_during_stall = 1;
    g_assert_cmpint(explore_status(&record), ==, STATUS_INCONCLUSIVE);
}

/* On the user's file, a scenario's expected violation counts only if it names that file itself. */
static void test_finding_on_users_file(void) {
    g_auto(Trip) trip = trip_new(1, 100);
    drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, NULL}, {0}});
    RunSpec spec = {.cluster = "docs/examples/patroni.yml", .hold = "70s"};
    g_autoptr(json_t) keys = subject_scenario_keys(&spec, &(CellName){.stack = "patroni"});
    g_autofree char *command = subject_command(&spec, "my file.yaml", 7);
    g_assert_cmpstr(
        command, ==,
        "pglab run 'my file.yaml' --cluster=docs/examples/patroni.yml --hold=70s --seed=7");
    g_autofree char *text = finding_scenario(only_finding(&trip), keys, command);
    spec.scenario = testing_file(testing_dir(), "my file.yaml", text);
    g_autoptr(Plan) with_command = plan_create(&spec, NULL);
    g_autoptr(Plan) alone = plan_create(&(RunSpec){.scenario = spec.scenario}, NULL);
    g_assert_cmpstr(json_text_at(with_command->expect, "single_acker"), ==, "violated");
    g_assert_cmpstr(json_text_at(alone->expect, "single_acker"), ==, "violated");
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
    const char *const *failover = STRV("n1 primary t1", "n2 primary t2", "n1 standby");
    const char *const *renamed = STRV("n1 primary t1", "n3 primary t2", "n1 standby");
    const char *const *back = STRV("n1 primary t1", "n1 primary t2", "n1 standby");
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
        g_autoptr(Arena) arena = arena_new();
        RunSpec spec = {.stack = (*stack)->name, .site = (*stack)->site};
        CellName name;
        g_autoptr(GError) error = NULL;
        g_autoptr(Vocabulary) vocabulary = subject_vocabulary(&spec, NULL, &name, arena, &error);
        g_assert_no_error(error);
        g_assert_cmpint(vocabulary_size(vocabulary), >=, 5);
        for (int i = 0; i < 10; i++) {
            g_autoptr(json_t) drawn = vocabulary_draw(vocabulary, rand);
            g_autoptr(json_t) varied = vocabulary_vary(vocabulary, drawn, rand);
            subject_cell(&spec, varied, path, arena, &error);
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
    g_test_add_func("/explore/confirms", test_confirms);
    g_test_add_func("/explore/confirms-what-it-began-with", test_confirms_what_it_began_with);
    g_test_add_func("/explore/unconfirmed", test_unconfirmed);
    g_test_add_func("/explore/unconfirmed-is-no-finding", test_unconfirmed_is_no_finding);
    g_test_add_func("/explore/skips-where-it-can", test_skips_where_it_can);
    g_test_add_func("/explore/accept", test_accept);
    g_test_add_func("/explore/stall", test_stall);
    g_test_add_func("/explore/finding-on-users-file", test_finding_on_users_file);
    g_test_add_func("/explore/seeded", test_seeded);
    g_test_add_func("/explore/novelty", test_novelty);
    g_test_add_func("/explore/file-reads-back", test_file_reads_back);
    g_test_add_func("/explore/every-stack", test_every_stack);
    g_test_add_func("/explore/bad-input", test_bad_input);
    return g_test_run();
}
