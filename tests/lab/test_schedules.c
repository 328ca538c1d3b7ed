/* How explore draws schedules, cuts them down, and writes them. */
#include "lab/explore/schedule.h"
#include "lab/explore/subject.h"
#include "stacks/stack.h"
#include "tests/support/schedules.h"

static void assert_smaller(const char *steps, ScheduleCut cut, const char *expected) {
    g_autoptr(json_t) schedule = schedules_json(steps);
    g_autoptr(json_t) cues =
        schedules_json("[{step: 1, log: first, key: true}, {step: 1, log: demoted, "
                       "key: true}, {step: 1, log: idle}, {step: 3, log: late}]");
    g_autoptr(json_t) smaller = schedule_smaller(schedule, cut, cues);
    g_autoptr(json_t) wanted = schedules_json(expected);
    g_autofree char *found = json_line(smaller), *line = json_line(wanted);
    g_assert_cmpstr(found, ==, line);
}

static void test_cuts(void) {
    const char *steps = "[" FROZEN ", {wait: 15s}, " KILLED ", {wait: 3s}]";
    assert_smaller(steps, CUT_TO_TRIGGER,
                   "[[" FROZEN ", {when: {log: demoted, optional: true}}, " KILLED
                   ", {wait: 3s}]]");
    assert_smaller(steps, CUT_IN_HALF, "[[" FROZEN ", {wait: 7s}, " KILLED ", {wait: 3s}]]");
    assert_smaller("[" FROZEN ", {when: {role: primary}}, {kill: {node: that-node}}]", CUT_EPISODE,
                   "[[" KILLED "], [" FROZEN ", {when: {role: primary}}]]");
}

static Vocabulary *vocabulary_of(const char *text, GError **error) {
    g_autoptr(Yaml) file = yaml_parse("faults.yaml", text, strlen(text), NULL);
    return vocabulary_new(file, schedules_allow, NULL, error);
}

#define FEW_FAULTS                                             \
    "faults: [{kill: {node: {one_of: [primary, standby]}}},\n" \
    "  {restart: {node: primary, may_fail: true}}, {pause: {node: [control]}}]\n"

static void test_plots(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(Vocabulary) own =
        vocabulary_of(FEW_FAULTS "plots: [[{fault: primary}, {wait: 1s}, {fault: control}]]", NULL);
    g_autoptr(json_t) wanted =
        schedules_json("[" KILLED ", {wait: 1s}, {pause: {node: [control]}}]");
    for (int i = 0; i < 20; i++) {
        g_autoptr(json_t) drawn = vocabulary_plot(own, rand);
        g_assert_true(json_equal(drawn, wanted));
    }
    g_autoptr(Vocabulary) without = vocabulary_of(FEW_FAULTS, NULL);
    g_assert_null(vocabulary_plot(without, rand));

    const char *bad[][2] = {
        {FEW_FAULTS "plots: [[{fault: archive}]]", "faults.yaml:3: no fault names"},
        {"plots: [[{wait: 1s}]]", "faults.yaml:1: begin a plot with a fault"}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(vocabulary_of(bad[i][0], &error));
        assert_contains(error->message, bad[i][1]);
    }
}

/* A row's second fault waits for the first of every other row. */
static void test_singles(void) {
    g_autoptr(Vocabulary) own = vocabulary_of(FEW_FAULTS "endings: [[{wait: 1s}]]", NULL);
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_autoptr(json_t) singles = vocabulary_singles(own, rand);
        g_assert_cmpuint(json_array_size(singles), ==, 4);
        g_autofree char *last = schedule_text(json_array_get(singles, 3), "; ");
        g_assert_true(g_str_has_prefix(last, "kill:") && g_str_has_suffix(last, "; wait: 1s"));
    }
}

/* A mistake in the shipped vocabulary would only leave a fault out. */
static void test_whole_vocabulary(void) {
    g_autoptr(Arena) arena = arena_new();
    RunSpec spec = {.cluster = "sync-q-3",
                    .sets = STRV("etcd.members=3", "archive=on", "nodes.n1.zone=a",
                                 "nodes.n2.zone=b", "nodes.n3.zone=c")};
    CellName name;
    g_autoptr(Vocabulary) vocabulary = subject_vocabulary(&spec, NULL, &name, arena, NULL);
    const char *fault = NULL;
    json_t *why = NULL;
    json_object_foreach (vocabulary_left_out(vocabulary), fault, why)
        if (!g_regex_match_simple("^(delete_pod|power_loss)|archive", fault, 0, 0))
            g_error("%s: %s", fault, json_string_value(why));
}

static void test_file_reads_back(void) {
    g_autoptr(json_t) schedule = schedules_json(
        "[{sql: {node: 'no', run: \"SELECT 'é', 1; -- #\\n\", n: '12', m: 12}}, {wait: 1s}]");
    g_autoptr(json_t) head = schedules_json("{description: 'a: b'}");
    g_autofree char *text = schedule_scenario(schedule, head, NULL);
    g_autoptr(json_t) file = schedules_json(text);
    json_array_append_new(schedule, schedules_json("heal: all"));
    g_assert_true(json_equal(json_at(file, "steps"), schedule));
}

/* Whatever is drawn for a stack, `run` takes. */
static void test_every_stack(void) {
    g_autofree char *path = g_build_filename(testing_dir(), "drawn.yaml", NULL);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(json_t) cues = schedules_json("[{step: 1, log: promoted}, {step: 9, log: rewind}]");
    for (const Stack *const *stack = stack_table(); *stack; stack++) {
        g_autoptr(Arena) arena = arena_new();
        RunSpec spec = {.stack = (*stack)->name, .site = (*stack)->site};
        CellName name;
        g_autoptr(GError) error = NULL;
        g_autoptr(Vocabulary) vocabulary = subject_vocabulary(&spec, NULL, &name, arena, &error);
        g_assert_no_error(error);
        g_assert_cmpint(vocabulary_size(vocabulary), >=, 5);
        for (int i = 0; i < 10; i++) {
            g_autoptr(json_t) drawn = vocabulary_draw(vocabulary, rand);
            g_autoptr(json_t) varied = vocabulary_vary(vocabulary, drawn, cues, rand);
            subject_cell(&spec, varied, path, arena, &error);
            g_assert_no_error(error);
            g_autoptr(json_t) plotted = vocabulary_plot(vocabulary, rand);
            subject_cell(&spec, plotted, path, arena, &error);
            g_assert_no_error(error);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/schedules/cuts", test_cuts);
    g_test_add_func("/schedules/plots", test_plots);
    g_test_add_func("/schedules/whole-vocabulary", test_whole_vocabulary);
    g_test_add_func("/schedules/file-reads-back", test_file_reads_back);
    g_test_add_func("/schedules/every-stack", test_every_stack);
    g_test_add_func("/schedules/singles", test_singles);
    return g_test_run();
}
