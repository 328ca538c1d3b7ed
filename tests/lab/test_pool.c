/* The pool and a matrix's folder, with what real labs will not do on demand: crash, stall and hang.
 * The pool starts its own program, so here `run` is this file's stand-in. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/loop.h"
#include "lab/matrix/compare.h"
#include "lab/matrix/execute.h"
#include "lab/matrix/expand.h"
#include "lab/run/stage.h"
#include "report/matrix.h"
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

static void boot(int progress_fd) {
    fputs("ready, or so it may seem\n", stderr);
    int lock = open(g_getenv("STAND_IN_DIR"), O_RDONLY);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        first_time("two-booted");
    g_usleep(MILLIS(80));
    close(lock);
    stage_write(progress_fd, &(StageReport){.stage = RUN_STAGE_READY});
}

static gboolean has_happened(const char *name) {
    g_autofree char *path = g_build_filename(g_getenv("STAND_IN_DIR"), name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void start(int progress_fd, LabTime time) {
    stage_write(progress_fd,
                &(StageReport){.stage = RUN_STAGE_STARTED, .time = time, .run_dir = "gone"});
}

static void await(const char *name) {
    while (!has_happened(name))
        g_usleep(MILLIS(10));
}

/* It never says that it is ready. A 2 or 3 waits for that run to begin; an f first falls back. */
static int skipping_stand_in(char act, const char *seed, int progress_fd) {
    start(progress_fd, LAB_TIME_SKIP);
    if (g_str_equal(seed, "3") && !has_happened("ended"))
        first_time("three-at-once");
    if (act == 'f') {
        start(progress_fd, LAB_TIME_REAL);
        boot(progress_fd);
    }
    if (act != '.')
        await(act == '2' ? "ran-2" : "ran-3");
    first_time("ended");
    puts(act == 'f' ? "{\"verdict\": \"holds\", \"why_real\": \"etcd strays\"}"
                    : "{\"verdict\": \"holds\", \"time\": \"skip\"}");
    return STATUS_OK;
}

/* $STAND_IN has a letter for each seed. */
static int stand_in(char **argv) {
    const char *seed = argument(argv, "--seed=");
    char act = g_getenv("STAND_IN")[*seed - '1'];
    g_autofree char *ran = g_strconcat("ran-", seed, NULL);
    gboolean first = first_time(ran);
    int progress_fd = *argument(argv, "--progress-fd=") - '0';
    if (g_str_equal(argument(argv, "--time="), "skip"))
        return skipping_stand_in(act, seed, progress_fd);
    boot(progress_fd);
    if (act == 'c')
        raise(SIGKILL);
    if (act == 'r') {
        stage_write(progress_fd,
                    &(StageReport){.stage = RUN_STAGE_FAILED, .error = "there is no etcd"});
        return STATUS_BAD_INPUT;
    }
    if (act == 'i')
        kill(getppid(), SIGINT);
    if (act == 'i')
        pause();
    if (act == 'w')
        await("ran-3");
    if (!strchr("SsVve", act) || (g_ascii_islower(act) && !first)) {
        puts("{\"verdict\": \"holds\"}");
        return STATUS_OK;
    }
    /* It stalls: a capital each time, and else only at first. An S proves nothing. */
    gboolean violated = g_ascii_tolower(act) != 's';
    printf("{\"verdict\": \"%s\", \"invariants\": {\"single_acker\": \"%s\"},"
           " \"doubts\": [{\"code\": \"stall\", \"text\": \"all stood still\"}]}",
           violated ? "violated" : "inconclusive", violated ? "violated" : "inconclusive");
    return act == 'e' ? STATUS_OK : violated ? STATUS_FAILED : STATUS_INCONCLUSIVE;
}

static const char *asked_time;

static const char *begin(void) {
    asked_time = NULL;
    const char *dir = testing_dir();
    g_setenv("STAND_IN_DIR", dir, TRUE);
    return dir;
}

static Matrix *plan(int repeat, const char *shard) {
    Matrix *matrix =
        matrix_expand(&(MatrixRequest){.scenarios = STRV("isolate-primary"),
                                       .stacks = STRV("postgres"),
                                       .options.sets = STRV("parameters.a.password=hunter2"),
                                       .options.time = asked_time,
                                       .repeat = repeat},
                      NULL);
    g_assert_true(matrix && (!shard || matrix_shard(matrix, shard, NULL)));
    return matrix;
}

static Matrix *run_with(const char *folder, const char *acts, const char *shard, PoolLimits limits,
                        GError **error) {
    g_setenv("STAND_IN", acts, TRUE);
    Matrix *matrix = plan((int)strlen(acts), shard);
    g_assert_true(file_make_dir(folder, NULL) && matrix_resume(folder, matrix, NULL));
    matrix_execute(folder, matrix, NULL, &limits, SAY_VERDICTS, error);
    return matrix;
}

static const PoolLimits roomy = {.cores = 2, .boots = 1, .jobs = 4, .retries = 2, .max_load = 1e6};

/* The first that was kept. */
static const MatrixRun *run_of(const Matrix *matrix, int seed) {
    MATRIX_EACH(const MatrixRun, run, matrix->runs) {
        if (run->verdict->seed == seed)
            return run;
    }
    g_assert_not_reached();
}

static void assert_reason(const MatrixRun *run, const char *part) {
    g_assert_cmpint(run->verdict->ruling, ==, RULING_INCONCLUSIVE);
    assert_contains(g_array_index(run->verdict->doubts, Doubt, 0).text, part);
}

/* The first two cannot end before the third has begun. */
static void test_side_by_side(void) {
    const char *dir = begin();
    g_autoptr(Matrix) matrix = run_with(dir, "ww..", NULL, roomy, NULL);
    g_assert_cmpint(matrix->status, ==, STATUS_OK);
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
    PoolLimits limits = {.boots = 1, .jobs = 4, .max_load = 0.01, .timeout = "1s"};
    g_autoptr(Matrix) matrix = run_with(begin(), "w..", NULL, limits, NULL);
    g_subprocess_force_exit(busy);
    assert_reason(run_of(matrix, 1), "--timeout");
}

/* Neither a boot nor the load holds the second back, and the third waits for a core. */
static void test_one_skips_on_each_core(void) {
    const char *dir = begin();
    asked_time = "skip";
    PoolLimits limits = {.cores = 2, .boots = 1, .jobs = 4, .max_load = 1e-9};
    g_autoptr(Matrix) matrix = run_with(dir, "2..", NULL, limits, NULL);
    g_assert_cmpint(matrix->totals.as_expected, ==, 3);
    g_assert_false(has_happened("three-at-once"));
    g_autofree char *text = matrix_text(matrix);
    assert_contains(text, "Every verdict is from a run that skipped idle time");

    asked_time = "real";
    g_autoptr(Matrix) real = plan(3, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(matrix_resume(dir, real, &error));
    assert_contains(error->message, "--time");
}

/* The third can begin only if the first two have given up their cores. */
static void test_falls_back(void) {
    const char *dir = begin();
    asked_time = "skip";
    g_autoptr(Matrix) matrix = run_with(dir, "ff.", NULL, roomy, NULL);
    for (char *(*const *form)(const Matrix *) = (char *(*[])(
             const Matrix *)){matrix_text, matrix_markdown, matrix_html, matrix_junit, NULL};
         *form; form++) {
        g_autofree char *text = (*form)(matrix);
        assert_contains(text, "made in real time, though asked to skip: etcd strays");
        assert_contains(text, *form == matrix_junit ? "Idle time was skipped" : "1 of 3 verdicts");
    }
}

/* --time real names the cell that no --time names. */
static void test_resumes_real_time(void) {
    const char *dir = begin();
    matrix_free(run_with(dir, ".", NULL, roomy, NULL));
    asked_time = "real";
    g_autoptr(Matrix) resumed = run_with(dir, "c", NULL, roomy, NULL);
    g_assert_cmpint(resumed->status, ==, STATUS_OK);
}

static void test_mishaps(void) {
    g_autoptr(Matrix) matrix = run_with(begin(), "csS.", NULL, roomy, NULL);
    assert_reason(run_of(matrix, 1), "crashed with signal 9");
    g_assert_cmpint(run_of(matrix, 2)->verdict->ruling, ==, RULING_HOLDS);
    g_assert_cmpint(run_of(matrix, 2)->attempts, ==, 2);
    assert_reason(run_of(matrix, 3), "stood still");
    g_assert_cmpint(run_of(matrix, 3)->attempts, ==, 3);
    g_assert_cmpint(matrix->totals.as_expected, ==, 2);
    g_assert_cmpint(matrix->status, ==, STATUS_INCONCLUSIVE);

    g_autoptr(Matrix) refused = run_with(begin(), "r.", NULL, roomy, NULL);
    assert_reason(run_of(refused, 1), "there is no etcd");
    g_assert_cmpint(refused->status, ==, STATUS_BAD_INPUT);
}

static void test_violated_during_stall(void) {
    const char *dir = begin();
    g_autoptr(Matrix) matrix = run_with(dir, "v", NULL, roomy, NULL);
    g_autoptr(Matrix) resumed = run_with(dir, "c", NULL, roomy, NULL);
    g_autoptr(Matrix) merged = compare_merge(STRV(dir), NULL);
    for (Matrix *const *each = (Matrix *[]){matrix, resumed, merged, NULL}; *each; each++) {
        g_autofree char *text = matrix_text(*each);
        assert_contains(text, "FAILED: 1 of 2 runs as expected, 1 not as expected. 1 violated dur");
        assert_contains(text, "seed 1: violated during a stall: single_acker");
        g_assert_cmpint((*each)->status, ==, STATUS_FAILED);
    }
    g_autoptr(Matrix) expected = run_with(begin(), "e", NULL, roomy, NULL);
    g_assert_cmpint(expected->totals.violated_during_stall, ==, 1);
    g_assert_cmpint(expected->status, ==, STATUS_OK);

    g_autoptr(Matrix) always = run_with(begin(), "V", NULL, roomy, NULL);
    g_assert_cmpint(always->totals.unexpected, ==, 3);
}

static void test_resume(void) {
    const char *dir = begin();
    g_autofree char *folder = g_build_filename(dir, "matrix-1", NULL);
    PoolLimits one = {.boots = 1, .jobs = 1, .max_load = 1};
    g_autoptr(GError) error = NULL;
    g_autoptr(Matrix) cut = run_with(folder, ".ci.", NULL, one, &error);
    g_assert_error(error, PGLAB_ERROR, ERROR_INTERRUPTED);
    assert_contains(error->message, "--resume");
    g_assert_cmpint(cut->totals.missing, ==, 2);

    g_autoptr(Matrix) same = plan(4, NULL);
    g_autoptr(Matrix) longer = plan(5, NULL);
    g_autofree char *found = matrix_find_folder(dir, same, MATRIX_FIXED, NULL);
    g_assert_cmpstr(found, ==, folder);
    g_assert_null(matrix_find_folder(dir, longer, MATRIX_FIXED, NULL));
    g_assert_false(matrix_resume(folder, longer, NULL));

    /* The first would crash if it were run again. */
    g_autoptr(Matrix) whole = run_with(folder, "c...", NULL, one, NULL);
    g_assert_cmpint(whole->totals.runs, ==, 4);
    g_assert_cmpint(whole->status, ==, STATUS_OK);
}

static void test_merge_shards(void) {
    const char *dir = begin();
    g_autofree char *first = g_build_filename(dir, "shard-1", NULL);
    g_autofree char *second = g_build_filename(dir, "shard-2", NULL);
    g_autoptr(Matrix) shard = run_with(first, ".....", "1/2", roomy, NULL);
    g_assert_cmpint(shard->status, ==, STATUS_OK);
    g_autoptr(Matrix) part = compare_merge(STRV(first, first), NULL);
    g_assert_cmpint(part->totals.runs, ==, 3);
    g_assert_cmpint(part->totals.missing, ==, 2);
    g_assert_cmpint(part->status, ==, STATUS_INCONCLUSIVE);

    matrix_free(run_with(second, ".....", "2/2", roomy, NULL));
    g_autoptr(Matrix) whole = compare_merge(STRV(dir), NULL);
    g_assert_cmpint(whole->totals.as_expected, ==, 5);
    g_assert_cmpint(whole->status, ==, STATUS_OK);

    g_autoptr(GError) error = NULL;
    compare_paths(STRV(dir), &(CompareOptions){.out = first}, &error);
    assert_contains(error->message, "which this would replace");
    g_assert_null(compare_merge(STRV(testing_file(dir, "other.json", "{\"runs\": [1]}")), NULL));
    g_assert_null(compare_merge(STRV(testing_dir()), NULL));
}

/* With more shards than runs, one has nothing to do, and that is no failure. */
static void test_empty_shard(void) {
    g_autoptr(Matrix) shard = run_with(begin(), ".", "2/2", roomy, NULL);
    g_assert_cmpint(shard->status, ==, STATUS_OK);
}

int main(int argc, char **argv) {
    if (argc > 1 && g_str_equal(argv[1], "run"))
        return stand_in(argv);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pool/side-by-side", test_side_by_side);
    g_test_add_func("/pool/load-holds-back", test_load_holds_back);
    g_test_add_func("/pool/one-skips-on-each-core", test_one_skips_on_each_core);
    g_test_add_func("/pool/falls-back", test_falls_back);
    g_test_add_func("/pool/resumes-real-time", test_resumes_real_time);
    g_test_add_func("/pool/mishaps", test_mishaps);
    g_test_add_func("/pool/violated-during-stall", test_violated_during_stall);
    g_test_add_func("/pool/resume", test_resume);
    g_test_add_func("/pool/merge-shards", test_merge_shards);
    g_test_add_func("/pool/empty-shard", test_empty_shard);
    return g_test_run();
}
