/* The pool and a matrix's folder, with what real labs will not do on demand: crash, stall and hang.
 * The pool starts its own program, so here `run` is this file's stand-in. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/loop.h"
#include "lab/matrix/campaign.h"
#include "lab/matrix/compare.h"
#include "lab/matrix/sheet.h"
#include "lab/matrix/tally.h"
#include "report/run/facts.h"
#include "tests/support/testing.h"

static const char *argument(char **argv, const char *prefix) {
    while (*argv && !g_str_has_prefix(*argv, prefix))
        argv++;
    return *argv ? *argv + strlen(prefix) : "";
}

/* Whether this is the first time, among all runs of the test, that `name` is asked about. */
static gboolean first_time(const char *name) {
    g_autofree char *path = g_build_filename(g_getenv("STAND_IN_DIR"), name, NULL);
    return mkdir(path, 0700) == 0;
}

static void boot(void) {
    int lock = open(g_getenv("STAND_IN_DIR"), O_RDONLY);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        first_time("two-booted");
    g_usleep(MILLIS(20));
    close(lock);
    fputs("ready\n", stderr);
}

static gboolean has_happened(const char *name) {
    g_autofree char *path = g_build_filename(g_getenv("STAND_IN_DIR"), name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* $STAND_IN has a letter for each seed. */
static int stand_in(char **argv) {
    const char *seed = argument(argv, "--seed=");
    char act = g_getenv("STAND_IN")[*seed - '1'];
    g_autofree char *ran = g_strconcat("ran-", seed, NULL);
    gboolean first = first_time(ran);
    boot();
    if (act == 'c')
        raise(SIGKILL);
    if (act == 'r') {
        fputs("pglab: there is no etcd\n", stderr);
        return STATUS_BAD_INPUT;
    }
    if (act == 'i')
        kill(getppid(), SIGINT);
    if (act == 'i')
        pause();
    while (act == 'w' && !has_happened("ran-3"))
        g_usleep(MILLIS(10));
    gboolean stalls = act == 'S' || (act == 's' && first);
    puts(stalls ? "{\"verdict\": \"violated\", \"violations\": [\"single_acker\"],"
                  " \"reasons\": [\"the machine stalled for 9 s\"]}"
                : "{\"verdict\": \"holds\", \"violations\": [], \"reasons\": []}");
    return stalls ? STATUS_FAILED : STATUS_OK;
}

static const char *begin(void) {
    const char *dir = testing_dir();
    g_setenv("STAND_IN_DIR", dir, TRUE);
    return dir;
}

static json_t *plan(int repeat, const char *shard) {
    g_autoptr(json_t) flags =
        json_pack("{s:{s:s}}", "set", "postgresql.parameters.a.password", "hunter2");
    json_t *matrix = sheet_expand(
        &(Sheet){.scenarios = STRV("isolate-primary"), .flags = flags, .repeat = repeat}, NULL);
    g_assert_true(matrix && (!shard || sheet_shard(matrix, shard, NULL)));
    return matrix;
}

static json_t *run_with(const char *folder, const char *acts, const char *shard, PoolLimits limits,
                        GError **error) {
    g_setenv("STAND_IN", acts, TRUE);
    json_t *matrix = plan((int)strlen(acts), shard);
    g_assert_true(file_make_dir(folder, NULL) && campaign_resume(folder, matrix, NULL));
    campaign_run(folder, matrix, NULL, &limits, error);
    return matrix;
}

static const PoolLimits roomy = {.jobs = 4, .retries = 2, .max_load = 1e6};

static const json_t *run_of(const json_t *matrix, int seed) {
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_at(matrix, "runs"), index, run)
        if (facts_number(run, "seed") == seed)
            return run;
    return NULL;
}

static void assert_reason(const json_t *run, const char *part) {
    g_assert_cmpstr(json_text_at(run, "verdict"), ==, "inconclusive");
    assert_contains(json_string_value(json_array_get(json_at(run, "reasons"), 0)), part);
}

/* The first two cannot end before the third has begun. */
static void test_side_by_side(void) {
    const char *dir = begin();
    g_autoptr(json_t) matrix = run_with(dir, "ww..", NULL, roomy, NULL);
    g_assert_cmpint(tally_status(matrix), ==, STATUS_OK);
    g_assert_false(has_happened("two-booted"));
    for (const char *const *name = STRV("json", "md", "xml", "html"); *name; name++) {
        g_autofree char *path = g_strdup_printf("%s/matrix.%s", dir, *name);
        g_autofree char *text = file_read_text(path, 1 << 20, NULL);
        assert_contains(text, "isolate-primary");
        g_assert_null(strstr(text, "hunter2"));
    }
}

/* The first waits for the third, which a busy processor holds back until the first times out. */
static void test_load_holds_back(void) {
    g_autoptr(GSubprocess) busy =
        process_spawn(&(ProcessSpec){.argv = STRV("sha256sum", "/dev/zero")}, 0, NULL);
    PoolLimits limits = {.jobs = 4, .max_load = 0.01, .timeout = "1s"};
    g_autoptr(json_t) matrix = run_with(begin(), "w..", NULL, limits, NULL);
    g_subprocess_force_exit(busy);
    assert_reason(run_of(matrix, 1), "--timeout");
}

static void test_mishaps(void) {
    g_autoptr(json_t) matrix = run_with(begin(), "csS.", NULL, roomy, NULL);
    assert_reason(run_of(matrix, 1), "crashed with signal 9");
    g_assert_cmpstr(json_text_at(run_of(matrix, 2), "verdict"), ==, "holds");
    g_assert_cmpfloat(facts_number(run_of(matrix, 2), "attempts"), ==, 2);
    assert_reason(run_of(matrix, 3), "stalled");
    g_assert_cmpfloat(facts_number(run_of(matrix, 3), "attempts"), ==, 3);
    g_assert_cmpfloat(facts_number(matrix, "totals.as_expected"), ==, 2);
    g_assert_cmpint(tally_status(matrix), ==, STATUS_INCONCLUSIVE);

    g_autoptr(json_t) refused = run_with(begin(), "r.", NULL, roomy, NULL);
    assert_reason(run_of(refused, 1), "there is no etcd");
    g_assert_cmpint(tally_status(refused), ==, STATUS_BAD_INPUT);
}

static void test_resume(void) {
    const char *dir = begin();
    g_autofree char *folder = g_build_filename(dir, "matrix-1", NULL);
    PoolLimits one = {.jobs = 1, .max_load = 1};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) cut = run_with(folder, ".ci.", NULL, one, &error);
    g_assert_error(error, PGLAB_ERROR, ERROR_INTERRUPTED);
    assert_contains(error->message, "--resume");
    g_assert_cmpfloat(facts_number(cut, "totals.missing"), ==, 2);

    g_autoptr(json_t) same = plan(4, NULL);
    g_autoptr(json_t) longer = plan(5, NULL);
    g_autofree char *found = campaign_find(dir, same, NULL);
    g_assert_cmpstr(found, ==, folder);
    g_assert_null(campaign_find(dir, longer, NULL));
    g_assert_false(campaign_resume(folder, longer, NULL));

    /* The first would crash if it were run again. */
    g_autoptr(json_t) whole = run_with(folder, "c...", NULL, one, NULL);
    g_assert_cmpfloat(facts_number(whole, "totals.runs"), ==, 4);
    g_assert_cmpint(tally_status(whole), ==, STATUS_OK);
}

static void test_merge_shards(void) {
    const char *dir = begin();
    g_autofree char *first = g_build_filename(dir, "shard-1", NULL);
    g_autofree char *second = g_build_filename(dir, "shard-2", NULL);
    g_autoptr(json_t) shard = run_with(first, ".....", "1/2", roomy, NULL);
    g_assert_cmpint(tally_status(shard), ==, STATUS_OK);
    g_autoptr(json_t) part = compare_merge(STRV(first, first), NULL);
    g_assert_cmpfloat(facts_number(part, "totals.runs"), ==, 3);
    g_assert_cmpfloat(facts_number(part, "totals.missing"), ==, 2);
    g_assert_cmpint(tally_status(part), ==, STATUS_INCONCLUSIVE);

    json_decref(run_with(second, ".....", "2/2", roomy, NULL));
    g_autoptr(json_t) whole = compare_merge(STRV(dir), NULL);
    g_assert_cmpfloat(facts_number(whole, "totals.as_expected"), ==, 5);
    g_assert_cmpint(tally_status(whole), ==, STATUS_OK);

    g_autoptr(GError) error = NULL;
    compare_paths(STRV(dir), &(CompareOptions){.out = first}, &error);
    assert_contains(error->message, "which this would replace");
    g_assert_null(compare_merge(STRV(testing_file(dir, "other.json", "{\"runs\": [1]}")), NULL));
    g_assert_null(compare_merge(STRV(testing_dir()), NULL));
}

/* With more shards than runs, one has nothing to do, and that is no failure. */
static void test_empty_shard(void) {
    g_autoptr(json_t) shard = run_with(begin(), ".", "2/2", roomy, NULL);
    g_assert_cmpint(tally_status(shard), ==, STATUS_OK);
}

int main(int argc, char **argv) {
    if (argc > 1 && g_str_equal(argv[1], "run"))
        return stand_in(argv);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/campaign/side-by-side", test_side_by_side);
    g_test_add_func("/campaign/load-holds-back", test_load_holds_back);
    g_test_add_func("/campaign/mishaps", test_mishaps);
    g_test_add_func("/campaign/resume", test_resume);
    g_test_add_func("/campaign/merge-shards", test_merge_shards);
    g_test_add_func("/campaign/empty-shard", test_empty_shard);
    return g_test_run();
}
