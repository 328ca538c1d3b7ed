/* The search, against made-up systems whose failures are known. */
#include "lab/explore/schedule.h"
#include "lab/explore/search.h"
#include "lab/explore/subject.h"
#include "lab/run/plan.h"
#include "tests/support/schedules.h"

#define CLOCK_THEN_KILL "{clock: {node: primary, step: -120s}}, {kill: {node: primary}}"

enum { LANES = 4, REPEAT = 4, RUN_S = 20 };

/* It fails when a schedule has the cause's faults and does not heal at once after its last. One
 * that needs the primary killed goes back a timeline, and the other side of --against has it too.
 */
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
        g_autoptr(json_t) cause = schedules_json(bugs->cause);
        gboolean of_kill = strstr(bugs->cause, KILLED) != NULL;
        if (!schedule_includes(schedule, cause) || job->seed % bugs->one_in ||
            schedule_is_fault(json_array_get(schedule, json_array_size(schedule) - 1)) ||
            (job->purpose == PURPOSE_COMPARE && !of_kill))
            continue;
        verdict->ruling = verdict->invariants[bugs->invariant].ruling = RULING_VIOLATED;
        if (of_kill)
            ARRAY_ADD(TimelineRegression, verdict->timeline_regressions, .from = 2, .to = 1);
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
        search_observe(search, tick * RUN_S, ended, verdict, &(Coverage){0});
        *ended = lanes[--busy];
    }
}

typedef struct {
    Vocabulary *vocabulary;
    SearchCorpus *corpus;
    Search *search;
} Trip;

static Trip trip_of(guint32 seed, int runs, gboolean compares) {
    Trip trip = {vocabulary_new(NULL, schedules_allow, NULL, NULL), search_corpus_new(), NULL};
    trip.search = search_new(
        (SearchSpec){trip.vocabulary, trip.corpus, seed, REPEAT, runs * RUN_S, compares, FALSE});
    return trip;
}

static Trip trip_new(guint32 seed, int runs) {
    return trip_of(seed, runs, FALSE);
}

static void trip_clear(Trip *trip) {
    search_free(trip->search);
    search_corpus_free(trip->corpus);
    vocabulary_free(trip->vocabulary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trip, trip_clear)

static const ExploreFinding *only_finding(const Trip *trip) {
    const GPtrArray *findings = search_findings(trip->search);
    g_assert_cmpuint(findings->len, ==, 1);
    return findings->pdata[0];
}

static void assert_shrunk_to(const ExploreFinding *finding, const char *faults) {
    g_autoptr(json_t) cause = schedules_json(faults);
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
        g_assert_cmpint(trial_showing(finding->best, finding->failure)->hits, ==, REPEAT);
    }
}

static void test_two_faults(void) {
    g_auto(Trip) trip = trip_new(1, 6000);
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
        int own = trial_showing(finding->best, finding->failure)->hits;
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
        FailureRate rate = finding_summary(only_finding(&chancy), arena).real_time;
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

    ARRAY_ADD(FindingSummary, record.unconfirmed, .invariant = "recovery", .cause = "so",
              .text = "a step", .command = "pglab run");
    g_autofree char *both = explore_text(&record);
    assert_contains(both, "  - a step\n  pglab run\n  Also recovery: so\n");
    g_assert_true(strstr(both, "a step") == g_strrstr(both, "a step"));
}

static void test_skips_where_it_can(void) {
    RunSpec specs[] = {{0}, {.time = "real"}, {.site = "kind"}, {.stack = "cnpg"}};
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        cell_prefer_skipping(&specs[i]);
        g_assert_cmpint(run_spec_skips(&specs[i]), ==, i == 0);
    }
}

static void test_accept(void) {
    const Bug bugs[] = {{INVARIANT_DURABILITY, "[{stop: {node: primary}}]", 1, NULL},
                        {INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, NULL},
                        {INVARIANT_SINGLE_ACKER, "[{disk_full: {node: primary}}]", 1, NULL},
                        {0}};
    g_auto(Trip) trip = trip_new(1, 200);
    g_autoptr(json_t) always = json_array();
    g_autoptr(json_t) frozen = schedules_json("[" FROZEN ", {wait: 5s}]");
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
        search_observe(trip.search, 0, &job, verdict, &(Coverage){0});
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

static Coverage saying(const char *message) {
    return (Coverage){.messages = json_pack("{sb}", message, TRUE)};
}

static gboolean is_not_frozen(const json_t *schedule, gpointer unused G_GNUC_UNUSED) {
    return !json_at(json_array_get(schedule, 0), "pause");
}

static void test_corpus(void) {
    g_autoptr(SearchCorpus) corpus = search_corpus_new();
    g_autoptr(json_t) common = schedules_json("[{kill: {node: standby}}]");
    g_autoptr(json_t) rare = schedules_json("[" FROZEN "]");
    g_auto(Coverage) usual = saying("no action"), odd = saying("my timeline is behind");
    const char *const *failover = STRV("n1 primary t1", "n2 primary t2", "n1 standby");
    const char *const *renamed = STRV("n1 primary t1", "n3 primary t2", "n1 standby");
    g_assert_cmpint(search_corpus_add(corpus, common, failover, &usual).sequences, ==, 1);
    for (int i = 0; i < 20; i++)
        g_assert_cmpint(search_corpus_add(corpus, common, renamed, &usual).sequences, ==, 0);
    g_assert_cmpint(search_corpus_add(corpus, rare, failover, &odd).messages, ==, 1);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    const json_t *cues = NULL;
    int picks = 0;
    for (int i = 0; i < 20; i++)
        picks += search_corpus_pick(corpus, rand, &cues) == rare;
    g_assert_cmpint(picks, >=, 15);

    /* A later search knows it all, and keeps what it cannot use for the one after. */
    g_autofree char *path = g_build_filename(testing_dir(), "corpus.json", NULL);
    g_autoptr(SearchCorpus) next = search_corpus_new(), last = search_corpus_new();
    g_assert_true(search_corpus_save(corpus, path, NULL));
    g_assert_true(search_corpus_load(next, path, is_not_frozen, NULL, NULL));
    g_assert_cmpint(search_corpus_add(next, rare, failover, &odd).messages, ==, 0);
    g_assert_true(json_equal(search_corpus_pick(next, rand, &cues), common));
    g_assert_true(search_corpus_save(next, path, NULL));
    Vocabulary *vocabulary = vocabulary_new(NULL, schedules_allow, NULL, NULL);
    g_assert_true(search_corpus_load(last, path, vocabulary_covers, vocabulary, NULL));
    g_assert_cmpuint(search_corpus_size(last), ==, 2);
    g_autoptr(json_t) foreign = schedules_json("[{kill: {node: n7}}]");
    g_assert_false(vocabulary_covers(foreign, vocabulary));
    vocabulary_free(vocabulary);
}

/* A system that says something rare after a frozen agent, and fails if any fault comes just then.
 */
static Verdict *simulate_window(const SearchJob *job, Coverage *coverage) {
    const json_t *steps = job->trial->schedule;
    g_autoptr(json_t) frozen = schedules_json(FROZEN);
    Verdict *verdict = simulate((Bug[]){{0}}, job);
    *coverage = (Coverage){json_object(), NULL, json_array(), RUN_S};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *next = json_array_get(steps, i + 1), *after = json_array_get(steps, i + 2);
        if (!json_equal(json_array_get(steps, i), frozen) || !next)
            continue;
        json_put(coverage->messages, "rare", json_true());
        json_array_append_new(coverage->cues, json_pack("{si ss}", "step", i + 1, "log", "rare"));
        if (after && schedule_is_fault(after) &&
            g_strcmp0(json_text_at(next, "when.log"), "rare") == 0)
            verdict->ruling = verdict->invariants[INVARIANT_DURABILITY].ruling = RULING_VIOLATED;
    }
    return verdict;
}

static void test_aims_at_what_it_has_seen(void) {
    for (guint32 seed = 1; seed <= 5; seed++) {
        g_auto(Trip) trip = trip_new(seed, 1000);
        SearchJob job;
        for (int i = 0; !search_findings(trip.search)->len; i++) {
            g_assert_true(search_next(trip.search, i * RUN_S, &job));
            g_auto(Coverage) coverage = {0};
            g_autoptr(Verdict) verdict = simulate_window(&job, &coverage);
            search_observe(trip.search, i * RUN_S, &job, verdict, &coverage);
        }
    }
}

static void add_run(SearchCorpus *corpus, const char *fault, const char *messages, double seconds) {
    g_autofree char *text = g_strdup_printf("[{%s: {node: primary}}, {wait: 1s}]", fault);
    g_autoptr(json_t) schedule = schedules_json(text);
    g_auto(Coverage) coverage = {.messages = json_object(), .seconds = seconds};
    for (; *messages; messages++)
        json_object_setn_new(coverage.messages, messages, 1, json_true());
    search_corpus_add(corpus, schedule, STRV("n1 primary t1"), &coverage);
}

static void assert_next(Search *search, const char *origin, const char *fault) {
    SearchJob job;
    g_assert_true(search_next(search, 0, &job));
    g_assert_cmpstr(job.trial->origin, ==, origin);
    g_assert_true(!fault || json_at(json_array_get(job.trial->schedule, 0), fault));
}

/* The widest for its length comes first, though it was first to nothing; then the one that adds the
 * most. */
static void test_begins_with_what_covered_most(void) {
    g_autoptr(SearchCorpus) earlier = search_corpus_new(), kept = search_corpus_new();
    add_run(earlier, "pause", "abc", RUN_S);
    add_run(earlier, "disk_full", "de", RUN_S);
    add_run(earlier, "stop", "f", RUN_S);
    add_run(earlier, "no_such_fault", "gh", RUN_S);
    add_run(earlier, "power_loss", "abcdef", 9 * RUN_S);
    add_run(earlier, "kill", "abcde", RUN_S);
    g_autofree char *path = g_build_filename(testing_dir(), "corpus.json", NULL);
    g_autoptr(Vocabulary) vocabulary = vocabulary_new(NULL, schedules_allow, NULL, NULL);
    g_assert_true(search_corpus_save(earlier, path, NULL));
    g_assert_true(search_corpus_load(kept, path, vocabulary_covers, vocabulary, NULL));
    SearchSpec spec = {vocabulary, kept, 1, REPEAT, .budget_s = 1};
    g_autoptr(Search) guided = search_new(spec);
    assert_next(guided, "kept", "kill");
    assert_next(guided, "kept", "stop");
    assert_next(guided, "drawn", NULL);
    spec.unguided = TRUE;
    g_autoptr(Search) unguided = search_new(spec);
    for (int i = 0; i < 200; i++)
        assert_next(unguided, "drawn", NULL);
}

static void test_unguided_has_the_same_draws(void) {
    g_auto(Trip) guided = trip_new(1, 1000), unguided = trip_new(1, 1000);
    search_free(unguided.search);
    unguided.search = search_new((SearchSpec){unguided.vocabulary, unguided.corpus, 1, REPEAT,
                                              .budget_s = 1, .unguided = TRUE});
    add_run(guided.corpus, "kill", "a", RUN_S);
    add_run(unguided.corpus, "kill", "a", RUN_S);
    for (int same = 0;; same++) {
        SearchJob job, other;
        g_assert_true(search_next(guided.search, 0, &job) &&
                      search_next(unguided.search, 0, &other));
        if (g_str_equal(job.trial->origin, "varied")) {
            g_assert_cmpint(same, >, 3);
            return;
        }
        g_assert_true(json_equal(job.trial->schedule, other.trial->schedule));
        g_assert_cmpuint(job.seed, ==, other.seed);
    }
}

static void test_against(void) {
    for (int runs = 40; runs <= 280; runs += 80) {
        g_autoptr(Arena) arena = arena_new();
        g_auto(Trip) trip = trip_of(3, runs, TRUE);
        drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 1, NULL},
                                   {INVARIANT_DURABILITY, "[" KILLED "]", 1, NULL},
                                   {0}});
        int real = 0, shared = 0;
        MATRIX_EACH(const ExploreFinding, finding, search_findings(trip.search)) {
            FailureRate against = finding_summary(finding, arena).against;
            real += finding_is_real(finding);
            shared += finding->shared != NULL;
            g_assert_true(!finding_is_real(finding) ||
                          (finding->failure.symptom == INVARIANT_SINGLE_ACKER &&
                           against.reproduced == 0 && against.of >= REPEAT));
        }
        g_assert_true(runs < 280 || (real >= 1 && shared >= 1));
    }
}

/* Each of the shipped faults has run alone before any two have run together. */
static void test_against_sweeps(void) {
    g_auto(Trip) trip = trip_of(1, 1000, TRUE);
    g_autoptr(json_t) seen = json_object();
    SearchJob job;
    for (int i = 0; i < vocabulary_size(trip.vocabulary); i++) {
        g_assert_true(search_next(trip.search, i, &job));
        g_autoptr(json_t) episodes = schedule_split(job.trial->schedule);
        g_assert_cmpuint(json_array_size(episodes), ==, 1);
        g_autofree char *fault = json_line(json_array_get(job.trial->schedule, 0));
        json_object_set_new(seen, fault, json_true());
    }
    g_assert_cmpint(json_object_size(seen), ==, vocabulary_size(trip.vocabulary));
    g_assert_true(search_next(trip.search, 0, &job));
    g_assert_cmpint(trial_runs(job.trial), ==, 1);
}

static void test_a_difference_needs_evidence(void) {
    static const struct {
        int hits, of, tries;
    } cases[] = {{4, 4, 4}, {3, 4, 5}, {2, 4, 12}, {1, 4, 0}, {0, 4, 0}, {0, 0, 19}, {3, 12, 19}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) showings = g_array_new(FALSE, FALSE, sizeof(Showing));
        ARRAY_ADD(Showing, showings, .hits = cases[i].hits);
        ScheduleTrial trial = {.showings = showings, .measured = cases[i].of};
        g_assert_cmpint(finding_tries_to_compare(&(ExploreFinding){.best = &trial}, REPEAT), ==,
                        cases[i].tries);
    }
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_autoptr(Arena) arena = arena_new();
        g_auto(Trip) trip = trip_of(seed, 300, TRUE);
        drive(trip.search, (Bug[]){{INVARIANT_SINGLE_ACKER, "[" FROZEN "]", 4, NULL}, {0}});
        MATRIX_EACH(const ExploreFinding, finding, search_findings(trip.search)) {
            FindingSummary summary = finding_summary(finding, arena);
            g_assert_true(!finding_is_real(finding) || summary.of < 2 || summary.reproduced >= 2);
        }
    }
}

static void test_incident_is_a_finding(void) {
    g_auto(Trip) trip = trip_new(1, 60);
    SearchJob job;
    for (int i = 0; search_next(trip.search, i * RUN_S, &job); i++) {
        g_autoptr(Verdict) verdict = simulate((Bug[]){{0}}, &job);
        ARRAY_ADD(Incident, verdict->incidents, INCIDENT_NO_FAILOVER, .cause = "x", .design = "so");
        if (json_at(json_array_get(job.trial->schedule, 0), "switchover"))
            ARRAY_ADD(Incident, verdict->incidents, INCIDENT_REFUSED_OPERATION, .cause = "412");
        search_observe(trip.search, i * RUN_S, &job, verdict, &(Coverage){0});
    }
    g_autoptr(json_t) head = json_object();
    g_autofree char *text = finding_scenario(only_finding(&trip), head, "");
    g_autoptr(Plan) plan =
        plan_create(&(RunSpec){.scenario = testing_file(testing_dir(), "found.yaml", text)}, NULL);
    g_autofree char *figures = json_line(json_at(plan->expect, "figures"));
    assert_contains(figures, "{\"findings.refused_operation\":{\"at_least\":1");
}

static void test_designed_ending_hides_no_other(void) {
    g_autoptr(Verdict) verdict = verdict_new();
    verdict->invariants[INVARIANT_CONVERGENCE].ruling = RULING_VIOLATED;
    ARRAY_ADD(FinalInstance, verdict->instances, "n1", .role = ROLE_PRIMARY);
    ARRAY_ADD(FinalInstance, verdict->instances, "n2", .role = ROLE_PRIMARY);
    g_autoptr(GArray) unexplained = failures_of(verdict);
    assert_contains(g_array_index(unexplained, RunFailure, 0).cause, "two primaries");

    ARRAY_ADD(Incident, verdict->incidents, INCIDENT_NEVER_REJOINED, "n1", .design = "so");
    g_autoptr(GArray) designed = failures_of(verdict);
    g_assert_cmpuint(designed->len, ==, 0);

    ARRAY_ADD(Incident, verdict->incidents, INCIDENT_NEVER_REJOINED, "n3", .cause = "stranded");
    g_autoptr(GArray) stranded = failures_of(verdict);
    g_assert_cmpuint(stranded->len, ==, 1);
    g_assert_cmpstr(g_array_index(stranded, RunFailure, 0).cause, ==, "stranded");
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
        {"--against", "instances=99", "--against"},
        {"--stack=planted", "--against=1.0", "releases of planted cannot be named"},
        {"--corpus", calm, "name another file with --corpus"},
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
    g_test_add_func("/explore/corpus", test_corpus);
    g_test_add_func("/explore/aims-at-what-it-has-seen", test_aims_at_what_it_has_seen);
    g_test_add_func("/explore/begins-with-what-covered-most", test_begins_with_what_covered_most);
    g_test_add_func("/explore/unguided-has-the-same-draws", test_unguided_has_the_same_draws);
    g_test_add_func("/explore/against", test_against);
    g_test_add_func("/explore/against-sweeps", test_against_sweeps);
    g_test_add_func("/explore/a-difference-needs-evidence", test_a_difference_needs_evidence);
    g_test_add_func("/explore/incident-is-a-finding", test_incident_is_a_finding);
    g_test_add_func("/explore/designed-ending-hides-no-other", test_designed_ending_hides_no_other);
    g_test_add_func("/explore/bad-input", test_bad_input);
    return g_test_run();
}
