#include "suite/suite.h"

#include "common/loop.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/left_out.h"
#include "suite/probe/runner.h"
#include "suite/probe/trial.h"
#include "suite/release.h"
#include "suite/upstream/isolation.h"
#include "suite/upstream/regress.h"

static const TestResult session_test = {
    .domain = SUITE_DOMAIN,
    .topic = "connectivity",
    .id = "session-state-is-kept",
    .description = "A SET lasts for its own connection, and shows in no other."};

static GPtrArray *choose_probes(const SuiteOptions *options, GError **error) {
    if (options->major && !release_is_known(options->major)) {
        error_set(error, ERROR_INPUT,
                  "the version to be compatible with is one of %d to %d, not %d", RELEASE_OLDEST,
                  RELEASE_NEWEST, options->major);
        return NULL;
    }
    g_autoptr(GPtrArray) probes = probes_load(options->probes, error);
    if (!probes)
        return NULL;
    for (guint i = probes->len; i-- > 0;) {
        TestResult test = trial_describe(probes->pdata[i]);
        if (options->no_probes || !suite_selects(options, &test))
            g_ptr_array_remove_index(probes, i);
    }
    if (probes->len || regress_wanted(options) || isolation_wanted(options))
        return g_steal_pointer(&probes);
    error_set(error, ERROR_INPUT, "the options select no test");
    error_hint(error, "a category is part of a domain's or topic's name, such as 'indexing'; an id "
                      "looks like 'regress-join', 'isolation-eval-plan-qual' or 'index-*'");
    return NULL;
}

gboolean suite_check(const SuiteOptions *options, GError **error) {
    g_autoptr(GPtrArray) probes = choose_probes(options, error);
    return probes != NULL;
}

static void describe_target(const SuiteRun *run, const ServerInfo *target) {
    Results *results = run->results;
    json_put(results->facts, "target",
             json_pack("{so si si so sb sb}", "server_version", json_text(target->version),
                       "server_version_num", target->version_num, "server_major", target->major,
                       "address", json_text(target_label(run->target)), "superuser",
                       target->superuser, "read_only", target->read_only));
    if (run->options->primary)
        json_put(results->facts, "target.primary_server_version", json_text(run->server->version));
    json_put(results->facts, "run.parallel",
             json_integer(run->options->parallel ? run->options->parallel : PROBES_PARALLEL));
    json_put(results->facts, "run.pg_version", json_integer(run->major));
    g_autofree char *major = g_strdup_printf("PostgreSQL %d", run->major);
    results_row(results, "Run", STRV("target", target_label(run->target)));
    results_row(results, "Run", STRV("its version", target->version));
    results_row(results, "Run", STRV("compared with", major));
    progress_say("testing %s, version %s, against %s", target_label(run->target), target->version,
                 major);
}

static void check_sessions(const SuiteRun *run, const ServerInfo *target) {
    const char *fault = target->session_fault ? target->session_fault : run->server->session_fault;
    TestResult test = session_test;
    test.status = fault ? TEST_FAILED : target->session_checked ? TEST_PASSED : TEST_SKIPPED;
    test.reason =
        test.status == TEST_SKIPPED ? "the server refused the SET, or a second connection" : fault;
    if (!run->options->no_probes && !run->options->probes && suite_selects(run->options, &test))
        results_add(run->results, &test);
    if (fault)
        results_note(run->results,
                     "Session state is not kept: %s. A pooler in transaction mode does that, and "
                     "so does a server whose connections share one session.",
                     fault);
}

/* Settings and privileges are named only when there is a failure for them to explain. */
static void explain_failures(const SuiteRun *run, const ServerInfo *target) {
    Tally tally = results_tally(run->results, NULL, NULL);
    if (tally.core_passed == tally.core_total && !run->results->not_run->len)
        return;
    if (target->odd_settings)
        results_note(run->results,
                     "Settings that are not at their defaults, and may be the cause: %s.",
                     target->odd_settings);
    if (!run->server->superuser && run->corpus && !run->obstacle)
        results_note(run->results,
                     "The role %s is no superuser, which many of upstream's tests need.",
                     run->server->user);
}

/* Debian's client package has psql and pg_regress without a server. */
static char *find_programs(const SuiteOptions *options, int major, gboolean fetch, char **version,
                           GError **error) {
    g_autofree char *psql = g_strdup_printf("/usr/lib/postgresql/%d/bin/psql", major);
    gboolean has_client = !options->bindir && g_file_test(psql, G_FILE_TEST_IS_EXECUTABLE);
    g_autoptr(Postgres) postgres =
        release_find(options->bindir, major, fetch && !has_client, has_client ? NULL : error);
    *version = g_strdup(postgres ? postgres->version : NULL);
    if (postgres || has_client)
        return postgres ? g_strdup(postgres->bindir) : g_path_get_dirname(psql);
    error_context(error, "they need psql and pg_regress");
    return NULL;
}

static const char *find_obstacle(const SuiteRun *run) {
    if (run->server->session_fault && !run->options->force)
        return "they need session state, and would leave theirs to other clients (--force runs "
               "them all the same)";
    return run->server->read_only ? "the target is read-only" : NULL;
}

/* Tests that cannot run are still listed, and only the corpus knows their names. */
static gboolean prepare_upstream(SuiteRun *run, GError **error) {
    g_autofree char *installed = NULL;
    g_autoptr(GError) lack = NULL;
    const char *obstacle = find_obstacle(run);
    run->bindir = find_programs(run->options, run->major, !obstacle, &installed, &lack);
    if (obstacle || lack)
        run->obstacle = g_intern_string(obstacle ? obstacle : lack->message);
    const char *wanted = run->server->major == run->major ? run->server->release
                         : installed                      ? installed
                                                          : release_pin(run->major, NULL);
    run->corpus = corpus_find(wanted, run->options->corpus, error);
    if (!run->corpus)
        return run->obstacle ? error_context(error, "%s; nor can they be listed", run->obstacle)
                             : FALSE;
    g_autofree char *corpus =
        g_strdup_printf("%s, from %s", run->corpus->version, run->corpus->origin);
    results_row(run->results, "Run", STRV("corpus", corpus));
    json_put(run->results->facts, "corpus",
             json_pack("{ss ss}", "version", run->corpus->version, "origin", run->corpus->origin));
    if (!run->obstacle && !g_str_equal(run->corpus->version, run->server->release))
        results_note(run->results,
                     "The tests are those of %s and the server says that it is %s. Expected output "
                     "changes between releases, so a few tests may fail for that alone.",
                     run->corpus->version, run->server->version);
    return TRUE;
}

/* Records why a part stopped, and cleans up after it. Returns whether the run goes on. */
static gboolean conclude(const SuiteRun *run, const char *part, const GError *failure) {
    gboolean interrupted =
        loop_interrupted() || g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED);
    loop_clear_interrupt();
    run->results->interrupted |= interrupted;
    const char *why = interrupted ? "interrupted" : failure ? failure->message : NULL;
    if (why)
        results_not_run(run->results, part, why);
    g_autofree char *unreached = g_strconcat("not reached: ", why, NULL);
    results_settle(run->results, unreached);
    if (interrupted)
        progress_say("cleaning up the target; Ctrl-C again leaves it as it is");
    g_autoptr(GError) error = NULL;
    /* The part's last test may have been the one to break it. */
    if (run->restart.run && !interrupted)
        restart_if_down(&run->restart, run->writer, part, SERVER_TIMEOUT, NULL, NULL);
    if (!run->server->read_only && !footprint_clean(run->footprint, &error)) {
        /* A first Ctrl-C may have come during the clean-up itself. */
        if (loop_interrupted() && !interrupted)
            return conclude(run, part, error);
        g_autofree char *what = g_strconcat("the clean-up after ", part, NULL);
        results_not_run(run->results, what, error->message);
    }
    return !interrupted;
}

static gboolean run_upstream(SuiteRun *run, GError **error) {
    static const struct {
        const char *name;
        gboolean (*wanted)(const SuiteOptions *);
        gboolean (*run)(const SuiteRun *, GError **);
    } parts[] = {{"the regression tests", regress_wanted, regress_run},
                 {"the isolation specs", isolation_wanted, isolation_run}};
    g_autoptr(GError) unprepared = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i].wanted(run->options))
            continue;
        g_autoptr(GError) failure = NULL;
        if (!unprepared && (run->corpus || prepare_upstream(run, &unprepared)))
            parts[i].run(run, &failure);
        if (g_error_matches(unprepared, PGLAB_ERROR, ERROR_INPUT) && run->options->corpus) {
            g_propagate_error(error, g_steal_pointer(&unprepared));
            return FALSE;
        }
        if (!conclude(run, parts[i].name, unprepared ? unprepared : failure))
            return FALSE;
    }
    return TRUE;
}

/* A mistyped id beside a right one must not go unseen. */
static void check_only(const SuiteRun *run, guint first) {
    const GPtrArray *tests = run->results->tests;
    for (const char *const *pattern = run->options->only; pattern && *pattern; pattern++) {
        guint i = first;
        while (i < tests->len &&
               !g_pattern_match_simple(*pattern, ((TestResult *)tests->pdata[i])->id))
            i++;
        if (i == tests->len)
            results_not_run(run->results, *pattern, "the options select no test of that id");
    }
}

static gboolean run_parts(SuiteRun *run, const ServerInfo *target, const GPtrArray *probes,
                          GError **error) {
    if (!run->options->allow_dirty && !inventory_check_fresh(footprint_inventory(run->footprint),
                                                             run->options->disposable, error))
        return error_hint(error, "make an empty database for the run, or pass --allow-dirty");
    guint first = run->results->tests->len, troubles = run->results->not_run->len;
    describe_target(run, target);
    check_sessions(run, target);
    g_autoptr(GError) failure = NULL;
    if (run_upstream(run, &failure) && probes->len) {
        g_autoptr(GError) stopped = NULL;
        probes_run(run, target, probes, &stopped);
        conclude(run, "the probes", stopped);
    }
    if (!failure && run->results->not_run->len == troubles)
        check_only(run, first);
    if (!failure && !run->results->tests->len && !run->results->not_run->len)
        results_not_run(run->results, "any test", "none in the corpus matches the options");
    explain_failures(run, target);
    left_out_explain(run->results, first, footprint_other_data(run->footprint));
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

gboolean suite_run(const SuiteOptions *options, const Target *target, Results *results,
                   GError **error) {
    g_autoptr(GPtrArray) probes = choose_probes(options, error);
    if (!probes)
        return FALSE;
    const Target *writer = options->primary ? options->primary : target;
    g_autoptr(GError) unreached = NULL;
    g_autoptr(ServerInfo) server = server_inspect(target, &unreached);
    g_autoptr(ServerInfo) primary =
        server && options->primary ? server_inspect(writer, &unreached) : NULL;
    g_autoptr(Footprint) footprint =
        unreached ? NULL : footprint_new(writer, options->disposable, &unreached);
    if (!server || !footprint) {
        results_not_run(results, "any test", unreached->message);
        return TRUE;
    }
    SuiteRun run = {.options = options,
                    .target = target,
                    .writer = writer,
                    .server = primary ? primary : server,
                    .major = options->major                    ? options->major
                             : release_is_known(server->major) ? server->major
                                                               : RELEASE_USUAL,
                    .footprint = footprint,
                    .results = results,
                    .restart = options->primary ? (Restarter){0} : options->restart};
    gboolean ok = run_parts(&run, server, probes, error);
    g_free(run.bindir);
    g_clear_pointer(&run.corpus, corpus_free);
    return ok;
}

gboolean suite_run_in_lab(const SuiteOptions *options, const char *conninfo, Results *results,
                          GError **error) {
    g_autoptr(Target) admin = target_parse(conninfo, error);
    g_autoptr(Pq) pq = admin ? target_open(admin, error) : NULL;
    if (!pq || !server_run(pq, "CREATE DATABASE pglab_suite TEMPLATE template0", NULL, error))
        return FALSE;
    g_autoptr(Target) target = target_with(admin, "dbname", "pglab_suite");
    SuiteOptions in_lab = *options;
    in_lab.disposable = TRUE;
    gboolean ok = suite_run(&in_lab, target, results, error);
    server_run(pq, "DROP DATABASE pglab_suite WITH (FORCE)", NULL, NULL);
    return ok;
}
