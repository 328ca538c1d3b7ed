/* A scenario's `expect`, from its YAML to the exit status and the first word printed. */
#include "lab/run/expect.h"
#include "lab/run/plan.h"
#include "report/run.h"
#include "tests/support/sample_clients.h"

typedef enum {
    SOUND,
    LOSSY,
    LOSSY_AND_STALLED,
    STALLED,
    CALM,
    STUCK,
    PROMOTED_IN_VAIN,
    BRIEF,
    FAILED_SUITE
} Course;

static Sample *sample_of(Course course) {
    if (course == PROMOTED_IN_VAIN) {
        Sample *stuck = sample_of(STUCK);
        sample_event(stuck, 0, "role", "'node':'n2','role':'standby'");
        sample_event(stuck, 12, "role", "'node':'n2','role':'primary','timeline':2");
        sample_event(stuck, 18, "role", "'node':'n2','role':'standby'");
        return stuck;
    }
    gboolean fails_over = course < CALM || course == FAILED_SUITE;
    Sample *sample = fails_over ? sample_failover(SAMPLE_OURS) : sample_new(SAMPLE_OURS);
    if (course == LOSSY || course == LOSSY_AND_STALLED)
        sample_acks(sample, "a-n1", 10.5, 15, 1, 1, ERASED);
    if (course == STALLED || course == LOSSY_AND_STALLED)
        sample_event(sample, 15, "stall", "'node':'n2','seconds':5");
    if (course == FAILED_SUITE)
        sample_event(sample, 35, "suite", "'passed':false,'summary':'Core 0 of 1'");
    if (course == STUCK || course == BRIEF)
        sample_partition(sample, 5, course == STUCK ? 20 : 8);
    if (!fails_over)
        sample_clients(sample, 25,
                       {5,
                        course == STUCK   ? 20
                        : course == BRIEF ? 8
                                          : 5.1,
                        .conduct = HANGS});
    return sample;
}

static const Verdict *judge(const char *yaml, gboolean foreign, Course course) {
    g_autoptr(Yaml) map = yaml_parse("e", yaml, strlen(yaml), NULL);
    g_autoptr(Arena) arena = arena_new();
    Expectations expect;
    g_assert_true(
        expect_read(map, &(ExpectScope){"patroni", "async-3", foreign}, &expect, arena, NULL));
    g_autoptr(json_t) json = expect_to_json(&expect);
    g_autofree char *line = json_line(json);
    g_autofree char *fields = g_strconcat("'seed':7,'expect':", line, NULL);
    Sample *sample = sample_of(course);
    sample_replace(sample, "run.json", "'seed':7", fields);
    return sample_verdict(sample);
}

static void assert_outcome(const Verdict *verdict, const char *word) {
    ExitStatus status = g_strv_contains(STRV("HOLDS", "EXPECTED"), word) ? STATUS_OK
                        : g_strv_contains(STRV("VIOLATED", "UNEXPECTED"), word)
                            ? STATUS_FAILED
                            : STATUS_INCONCLUSIVE;
    g_autofree char *text = report_text(verdict, verdict->status, FALSE);
    g_assert_cmpstr(g_strdelimit(text, " ", '\0'), ==, word);
    g_assert_cmpint(verdict->status, ==, status);

    /* A matrix reads the same from the JSON. */
    g_autoptr(json_t) json = verdict_to_json(verdict);
    g_autoptr(Verdict) read = verdict_from_json(json);
    g_autoptr(json_t) again = verdict_to_json(read);
    g_assert_cmpint(read->status, ==, status);
    g_assert_true(json_equal(json, again));
}

static void test_statuses(void) {
    static const struct {
        const char *expect;
        Course course;
        const char *word;
    } cases[] = {
        {"{}", SOUND, "HOLDS"},
        {"{}", LOSSY, "VIOLATED"},
        {"{}", LOSSY_AND_STALLED, "VIOLATED"},
        {"{}", STALLED, "INCONCLUSIVE"},
        {"{}", FAILED_SUITE, "UNEXPECTED"},
        {"{durability: violated}", LOSSY, "EXPECTED"},
        {"{durability: violated}", SOUND, "UNEXPECTED"},
        {"{durability: violated}", STALLED, "INCONCLUSIVE"},
        {"{durability: violated}", LOSSY_AND_STALLED, "INCONCLUSIVE"},
        {"{durability: any}", LOSSY, "EXPECTED"},
        {"{durability: any}", STALLED, "INCONCLUSIVE"},
        {"{isolation: violated}", SOUND, "UNEXPECTED"},
        {"{recovery: violated}", CALM, "UNEXPECTED"},
        {"{recovery: holds}", CALM, "HOLDS"},
        {"{patroni: {durability: violated}}", LOSSY, "EXPECTED"},
        {"{cnpg: {durability: violated}}", LOSSY, "VIOLATED"},
        {"{patroni/async-3: {durability: holds}, async-3: {durability: violated}}", SOUND, "HOLDS"},
        {"{figures: {takeover_s: {at_least: 5, at_most: 15}}}", SOUND, "HOLDS"},
        {"{figures: {takeover_s: {at_most: 9}}}", SOUND, "UNEXPECTED"},
        {"{figures: {takeover_s: {at_most: 9}}}", STALLED, "INCONCLUSIVE"},
        {"{figures: {takeover_s: {at_most: 99}}}", STUCK, "UNEXPECTED"},
        {"{figures: {downtime.seconds: {at_least: 11}}}", SOUND, "UNEXPECTED"},
        {"{figures: {failovers: {at_least: 1, at_most: 1}}}", SOUND, "HOLDS"},
        {"{figures: {takeover_s: {at_most: 9}}, patroni: {figures: {takeover_s: {at_most: 11}}}}",
         SOUND, "HOLDS"},
        {"{failover: yes}", SOUND, "HOLDS"},
        {"{failover: yes}", STUCK, "UNEXPECTED"},
        {"{failover: yes}", BRIEF, "INCONCLUSIVE"},
        {"{failover: yes, patroni: {failover: any}}", STUCK, "HOLDS"},
        {"{failover: no}", SOUND, "UNEXPECTED"},
        {"{failover: no}", STUCK, "HOLDS"},
        {"{failover: no}", PROMOTED_IN_VAIN, "UNEXPECTED"},
        {"{failover: any}", PROMOTED_IN_VAIN, "HOLDS"},
        {"{ended_by: heal}", STUCK, "HOLDS"},
        {"{ended_by: [heal, itself]}", SOUND, "UNEXPECTED"},
        {"{caveats: [no_failover]}", STUCK, "HOLDS"},
        {"{caveats: no_failover}", SOUND, "UNEXPECTED"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s, course %d", cases[i].expect, cases[i].course);
        assert_outcome(judge(cases[i].expect, FALSE, cases[i].course), cases[i].word);
    }
}

static void test_no_excuse_for_the_users_file(void) {
    for (const char *const *expect = STRV("{durability: violated}", "{durability: any}",
                                          "{patroni: {durability: violated}}");
         *expect; expect++) {
        assert_outcome(judge(*expect, TRUE, LOSSY), "VIOLATED");
        assert_outcome(judge(*expect, TRUE, SOUND), "HOLDS");
    }
    assert_outcome(judge("{figures: {lost_clean_acks: {at_least: 1}}, failover: no}", TRUE, SOUND),
                   "HOLDS");
    assert_outcome(judge("{failover: yes}", TRUE, STUCK), "UNEXPECTED");
}

static const char *durability_expected(const char *scenario, const char *cluster) {
    g_autoptr(json_t) options = json_object();
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = plan_create(
        &(RunSpec){.scenario = scenario, .cluster = cluster, .options = options}, &error);
    g_assert_no_error(error);
    return g_intern_string(json_text_at(plan->expect, "durability"));
}

static void test_whose_cluster_it_is(void) {
    const char *dir = testing_dir();
    const char *mine = testing_file(dir, "async-3.yml", "ttl: 30\n");
    const char *other = testing_file(dir, "other.yml", "ttl: 40\n");
#define STEPS "steps: [{wait: 1s}]\nexpect: {durability: violated}\n"
    const char *for_mine = testing_file(dir, "a.yaml", "cluster: async-3.yml\n" STEPS);
    const char *for_any = testing_file(dir, "b.yaml", STEPS);
    g_assert_cmpstr(durability_expected("async01-baseline", NULL), ==, "violated");
    g_assert_cmpstr(durability_expected("async01-baseline", mine), ==, "holds");
    g_assert_cmpstr(durability_expected("reports/patroni-2188", mine), ==, "holds");
    g_assert_cmpstr(durability_expected(for_mine, NULL), ==, "violated");
    g_assert_cmpstr(durability_expected(for_mine, mine), ==, "violated");
    g_assert_cmpstr(durability_expected(for_mine, other), ==, "holds");
    g_assert_cmpstr(durability_expected(for_any, other), ==, "violated");
}

static void test_refused_before_the_run(void) {
    static const char *const cases[][2] = {
        {"{figures: {lost_clean_ack: {at_most: 0}}}", "did you mean 'lost_clean_acks'"},
        {"{figures: {downtime.second: {at_most: 0}}}", "did you mean 'downtime.seconds'"},
        {"{figures: {downtime: {at_most: 0}}}", "no number"},
        {"{cnpg: {figures: {takover_s: {at_most: 0}}}}", "takeover_s"},
        {"{figures: {takeover_s: {at_least: 2, at_most: 1}}}", "no run could pass"},
        {"{failover: perhaps}", "yes, no or any"},
        {"{failovr: yes}", "did you mean 'failover'"},
        {"{ended_by: healing}", "heal"},
        {"{caveats: [no_lagg]}", "no_lag"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("steps: [{wait: 1s}]\nexpect: ", cases[i][0], NULL);
        g_auto(ProcessResult) result =
            testing_pglab(STRV("run", testing_file(testing_dir(), "s.yaml", text)));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
        assert_contains(result.err, "s.yaml:2: ");
        assert_contains(result.err, cases[i][1]);
    }
}

/* Writing the report again must not turn a failed run into an expected one. */
static void test_report_agrees_with_run(void) {
    const Verdict *verdict = judge("{}", FALSE, FAILED_SUITE);
    g_autoptr(json_t) report = testing_pglab_json(STRV("report", verdict->run_dir, "--json"), 0);
    assert_report(report, "{'expected':false,'mismatches':['the suite failed: Core 0 of 1']}");

    /* `check` answers for the invariants alone, in its status and in its first word. */
    g_auto(ProcessResult) check =
        testing_pglab(STRV("check", judge("{durability: violated}", FALSE, LOSSY)->run_dir));
    g_assert_cmpint(check.status, ==, STATUS_FAILED);
    g_assert_true(g_str_has_prefix(check.out, "VIOLATED"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/expectations/statuses", test_statuses);
    g_test_add_func("/expectations/no-excuse-for-the-users-file",
                    test_no_excuse_for_the_users_file);
    g_test_add_func("/expectations/whose-cluster-it-is", test_whose_cluster_it_is);
    g_test_add_func("/expectations/refused-before-the-run", test_refused_before_the_run);
    g_test_add_func("/expectations/report-agrees-with-run", test_report_agrees_with_run);
    return g_test_run();
}
