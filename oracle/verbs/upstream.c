/* pipeline, contrib, regress and isolation: PostgreSQL's own tests, from its source. */
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/input.h"
#include "oracle/verbs/verbs.h"
#include "suite/left_out.h"
#include "suite/suite.h"
#include "suite/upstream/driver.h"

enum { PATIENCE = 4 }; /* times the deadline of one answer, for a whole test */

typedef struct {
    const Postgres *programs;
    Corpus *corpus;
    const char *const *chosen;
    const char *folder; /* where libpq_pipeline was built */
    char **names;       /* of its tests, or of the contrib modules */
} Upstream;

static void upstream_clear(Upstream *upstream) {
    g_clear_pointer(&upstream->corpus, corpus_free);
    g_strfreev(upstream->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upstream, upstream_clear)

/* What this machine lacks is no fault of the call: the suite could not run. */
static gboolean lacks(GError **error) {
    if (error && (*error)->code == ERROR_INPUT)
        (*error)->code = ERROR_FAILED;
    return FALSE;
}

Corpus *find_source(Oracle *oracle, GError **error) {
    if (!oracle_open(oracle, error))
        return NULL;
    const Postgres *programs = oracle_programs(oracle, error);
    Corpus *corpus =
        programs ? corpus_find(programs->version, oracle->options->corpus, error) : NULL;
    if (corpus)
        json_put(oracle->results->facts, "corpus", json_text(corpus->version));
    else
        lacks(error);
    return corpus;
}

static gboolean find_upstream(Oracle *oracle, Upstream *upstream, GError **error) {
    upstream->corpus = find_source(oracle, error);
    upstream->programs = oracle->programs;
    return upstream->corpus != NULL;
}

static char *configured(const Upstream *upstream, const char *option, GError **error) {
    g_autofree char *pg_config = g_build_filename(upstream->programs->bindir, "pg_config", NULL);
    char *said =
        process_output(&(ProcessSpec){.argv = STRV(pg_config, option)}, SECONDS(60), error);
    return said ? g_strchomp(said) : NULL;
}

/* No package has the program. A stand-in for the server's headers spares installing those. */
static gboolean build_pipeline(Upstream *upstream, GError **error) {
    for (const char *const *header = STRV("catalog/pg_type_d.h", "common/fe_memutils.h",
                                          "portability/instr_time.h", "./pg_getopt.h");
         *header; header++) {
        g_autofree char *path = g_build_filename(upstream->folder, *header, NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        if (!file_make_dir(parent, error) || !file_write(path, "", 0, error))
            return FALSE;
    }
    g_autofree char *source = g_build_filename(
        upstream->corpus->root, "src/test/modules/libpq_pipeline/libpq_pipeline.c", NULL);
    g_autofree char *headers = configured(upstream, "--includedir", error);
    g_autofree char *libraries = headers ? configured(upstream, "--libdir", error) : NULL;
    if (!libraries || !shipped_extract(ORACLE_DATA "pipeline", upstream->folder, error))
        return FALSE;
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV("cc", "-w", "-D_GNU_SOURCE", "-I.", "-I", headers, "-o",
                                    "libpq_pipeline", source, "-L", libraries, "-Xlinker", "-rpath",
                                    "-Xlinker", libraries, "-lpq"),
                       .directory = upstream->folder},
        SECONDS(300), error);
    g_autofree char *tests =
        said ? process_output(&(ProcessSpec){.argv = STRV("./libpq_pipeline", "tests"),
                                             .directory = upstream->folder},
                              SECONDS(60), error)
             : NULL;
    upstream->names = tests ? g_strsplit(g_strstrip(tests), "\n", -1) : NULL;
    return tests || error_hint(error, "it needs a C compiler and libpq's headers");
}

static gboolean ask_pipeline(Turn *turn, gpointer data, GError **error) {
    const Upstream *upstream = data;
    g_autofree char *trace = g_build_filename(upstream->folder, "trace", NULL);
    for (char **name = upstream->names; *name; name++) {
        if (!is_chosen(upstream->chosen, *name))
            continue;
        g_autofree char *upstreams = g_strdup_printf(
            "%s/src/test/modules/libpq_pipeline/traces/%s.trace", upstream->corpus->root, *name);
        gboolean traced = g_file_test(upstreams, G_FILE_TEST_EXISTS);
        unlink(trace);
        Answer *answer = side_run(
            turn->side,
            &(ProcessSpec){.argv = traced ? STRV("./libpq_pipeline", "-t", trace, *name, "")
                                          : STRV("./libpq_pipeline", "-r", "700", *name, ""),
                           .env = STRV("PGMAXPROTOCOLVERSION=latest"),
                           .directory = upstream->folder},
            turn->side->access.timeout, error);
        if (!answer)
            return FALSE;
        answers_add(turn->answers, answer, NULL, "%s", *name);
        if (!side_recover(turn->side, turn->answers, error))
            return FALSE;
        char *text = traced ? file_read_text(trace, TRANSCRIPT_MAX_BYTES, NULL) : NULL;
        if (traced)
            answers_add(turn->answers, text ? answer_new(text) : answer_broken("it left no trace"),
                        NULL, "%s.trace", *name)
                ->used = 1U << EXCLUDE_OIDS | 1U << EXCLUDE_PLATFORM;
    }
    return TRUE;
}

gboolean verb_pipeline(Oracle *oracle, const char *const *arguments, GError **error) {
    g_auto(Upstream) upstream = {.chosen = arguments};
    g_autoptr(TempDir) dir = find_upstream(oracle, &upstream, error) ? tempdir_new(error) : NULL;
    if (!dir)
        return FALSE;
    upstream.folder = dir->path;
    return (build_pipeline(&upstream, error) || lacks(error)) &&
           check_chosen(arguments, "test", (const char *const *)upstream.names, error) &&
           oracle_compare(
               oracle, &(Suite){.level = "L1", .name = "pipeline", ask_pipeline, &upstream}, error);
}

/* The tests in a module's Makefile; NULL if it has none that can run on an installed server. */
static char **module_tests(const Upstream *upstream, const char *module) {
    g_autofree char *path =
        g_build_filename(upstream->corpus->root, "contrib", module, "Makefile", NULL);
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    g_autoptr(GRegex) assignment =
        g_regex_new("^REGRESS\\s*=((?:.*\\\\\n)*.*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || strstr(text, "\nNO_INSTALLCHECK") || !g_regex_match(assignment, text, 0, &match))
        return NULL;
    g_autofree char *list = g_match_info_fetch(match, 1);
    g_auto(GStrv) words = g_strsplit_set(list, " \t\n\\", -1);
    g_autoptr(GStrvBuilder) tests = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (text_is_name(*word))
            g_strv_builder_add(tests, *word);
    return g_strv_builder_end(tests);
}

static gboolean is_about_files(const char *module) {
    return g_strv_contains(STRV("adminpack", "amcheck", "pageinspect", "pg_buffercache",
                                "pg_freespacemap", "pg_prewarm", "pg_surgery", "pg_visibility",
                                "pg_walinspect", "pgstattuple"),
                           module);
}

static Answer *outcome_of(const Driver *driver, const DriverTest *test) {
    g_autoptr(Results) results = results_new("");
    driver_report(driver, test, (TestResult){.domain = "", .topic = ""}, results);
    const TestResult *result = results->tests->pdata[0];
    Answer *answer = test->outcome == DRIVER_SAME ? answer_new(g_strdup(ANSWER_PASSED))
                     : test->outcome == DRIVER_HUNG || test->outcome == DRIVER_NOT_RUN
                         ? answer_broken(result->reason)
                         : answer_new(g_strconcat(result->reason, "\n", result->diff, NULL));
    answer->took = test->duration;
    return answer;
}

static gboolean run_module(Turn *turn, const Upstream *upstream, const char *module, char **names,
                           GError **error) {
    g_autofree char *folder = g_build_filename(upstream->corpus->root, "contrib", module, NULL);
    g_autoptr(Driver) driver =
        driver_new(DRIVER_REGRESS, upstream->programs->bindir, folder,
                   PATIENCE * turn->side->access.timeout, turn->side->footprint, error);
    guint count = g_strv_length(names);
    g_autofree DriverTest *tests = g_new0(DriverTest, count);
    for (guint i = 0; i < count; i++)
        tests[i].name = names[i];
    progress_live("contrib: %s on the %s", module, turn->side->title);
    if (!driver)
        return lacks(error);
    gboolean entered = !turn->answers->list->len || side_enter(turn->side, NULL);
    driver_use_restart(driver, turn->side->restart);
    /* A server that stays down shows as tests that were not reached. */
    if (entered)
        driver_run(driver, tests, count, (const Target *[]){turn->side->lent}, 1, NULL);
    for (guint i = 0; i < count; i++)
        answers_add(turn->answers, outcome_of(driver, &tests[i]), NULL, "%s/%s", module, names[i]);
    return loop_sleep(0, error);
}

static gboolean is_wanted(const Turn *turn, const char *module, char **tests) {
    for (; turn->only && *tests; tests++) {
        g_autofree char *name = g_strconcat(module, "/", *tests, NULL);
        if (g_hash_table_contains(turn->only, name))
            return TRUE;
    }
    return !turn->only;
}

static gboolean ask_contrib(Turn *turn, gpointer data, GError **error) {
    const Upstream *upstream = data;
    for (char **module = upstream->names; *module; module++) {
        g_auto(GStrv) tests = module_tests(upstream, *module);
        if (!tests || !is_chosen(upstream->chosen, *module) || !is_wanted(turn, *module, tests))
            continue;
        if (is_about_files(*module))
            answers_add(turn->answers, answer_new(g_strdup("")), NULL, "%s", *module)->withheld =
                EXCLUDE_DATA_DIRECTORY;
        else if (!run_module(turn, upstream, *module, tests, error))
            return FALSE;
    }
    return TRUE;
}

/* A module's tests build on each other, so one that may not run keeps all from running. */
static char *module_refusal(const Upstream *upstream, const char *module, char **tests,
                            const Side *side) {
    for (; *tests; tests++) {
        g_autofree char *path =
            g_strdup_printf("%s/contrib/%s/sql/%s.sql", upstream->corpus->root, module, *tests);
        g_autofree char *script = file_read_text(path, SCRIPT_MAX_BYTES, NULL);
        char *why = script ? footprint_refusal(side->footprint, script) : NULL;
        if (why)
            return why;
    }
    return NULL;
}

static gboolean leave_out_modules(Oracle *oracle, const Suite *suite, Upstream *upstream,
                                  Side *side, GError **error) {
    if (!side_survey(side, error))
        return FALSE;
    guint first = oracle->results->tests->len;
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **module = upstream->names; *module; module++) {
        g_auto(GStrv) tests = module_tests(upstream, *module);
        gboolean runs = tests && is_chosen(upstream->chosen, *module) && !is_about_files(*module);
        g_autofree char *why = runs ? module_refusal(upstream, *module, tests, side) : NULL;
        if (why)
            left_out_add(oracle->results,
                         (TestResult){.domain = suite->level, .topic = suite->name, .id = *module},
                         why);
        else
            g_strv_builder_add(kept, *module);
    }
    g_strfreev(upstream->names);
    upstream->names = g_strv_builder_end(kept);
    left_out_explain(oracle->results, first, footprint_other_data(side->footprint));
    return TRUE;
}

gboolean verb_contrib(Oracle *oracle, const char *const *arguments, GError **error) {
    g_auto(Upstream) upstream = {.chosen = arguments};
    if (!find_upstream(oracle, &upstream, error))
        return FALSE;
    g_autofree char *folder = g_build_filename(upstream.corpus->root, "contrib", NULL);
    upstream.names = file_list(folder);
    Suite suite = {.level = "L3", .name = "contrib", ask_contrib, &upstream};
    return check_chosen(arguments, "module", (const char *const *)upstream.names, error) &&
           leave_out_modules(oracle, &suite, &upstream, oracle->target, error) &&
           leave_out_modules(oracle, &suite, &upstream, oracle->real, error) &&
           oracle_confirm(oracle, &suite, error);
}

/* pglab suite runs and judges these; here they are only counted at their level. */
static gboolean run_standard(Oracle *oracle, Suite suite, SuiteOptions options,
                             const char *const *names, GError **error) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = g_strconcat(suite.name, "-", NULL);
    for (; *names; names++)
        g_ptr_array_add(ids,
                        g_strconcat(g_str_has_prefix(*names, prefix) ? "" : prefix, *names, NULL));
    options.only = ids->len ? (const char *const *)text_strv(ids) : NULL;
    options.restart = oracle->options->restart;
    if (!oracle_open(oracle, error))
        return FALSE;
    Micros start = clock_now();
    options.major = oracle->real->major;
    options.bindir = oracle->options->bindir;
    options.corpus = oracle->options->corpus;
    options.timeout = PATIENCE * oracle->target->access.timeout;
    options.disposable = oracle->target->disposable;
    options.no_probes = options.allow_dirty = TRUE;
    guint before = oracle->results->tests->len;
    /* Its facts have the names of ours, so they go under the suite's. */
    json_t *facts = oracle->results->facts;
    json_put(facts, suite.name, oracle->results->facts = json_object());
    usage_begin(oracle->target->usage);
    gboolean ran = suite_run(&options, oracle->target->home, oracle->results, error);
    usage_end(oracle->target->usage, oracle_effort(oracle, suite.level, suite.name),
              oracle->target->title);
    oracle->results->facts = facts;
    json_object_del(oracle->results->tables, "Run");
    if (!ran)
        return FALSE;
    for (guint i = before; i < oracle->results->tests->len; i++) {
        TestResult *test = oracle->results->tests->pdata[i];
        test->domain = suite.level;
        test->topic = suite.name;
        test->optional = FALSE;
    }
    oracle_spent(oracle, &suite, start);
    return loop_sleep(0, error);
}

gboolean verb_regress(Oracle *oracle, const char *const *arguments, GError **error) {
    return run_standard(oracle, (Suite){.level = "L3", .name = "regress"},
                        (SuiteOptions){.no_isolation = TRUE}, arguments, error);
}

gboolean verb_isolation(Oracle *oracle, const char *const *arguments, GError **error) {
    return run_standard(oracle, (Suite){.level = "L4", .name = "isolation"},
                        (SuiteOptions){.no_regress = TRUE}, arguments, error);
}
