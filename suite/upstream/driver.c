#include "suite/upstream/driver.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "common/file.h"
#include "common/jobs.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "suite/causes.h"
#include "suite/diff.h"
#include "suite/server.h"
#include "suite/upstream/rewrite.h"

enum { MOST_OUTPUT_BYTES = 64 << 20, LAST_WORDS = 300, LAST_ERROR = 2000 };

struct Driver {
    DriverKind kind;
    Footprint *footprint;
    TempDir *dir;
    char *bindir, *program, *what;
    Micros timeout;
    guint done, total, lanes;
    Restarter restart;
    gboolean wiped;
};

typedef struct {
    const Target *target;
    DriverTest *test; /* NULL while the lane is free */
    GSubprocess *process;
    pid_t group;
    Micros started;
} Lane;

typedef struct {
    Driver *driver;
    Lane *lanes;
    GPtrArray *waiting; /* DriverTest */
} Heat;

void driver_free(Driver *driver) {
    g_clear_pointer(&driver->dir, tempdir_free);
    g_free(driver->bindir);
    g_free(driver->program);
    g_free(driver->what);
    g_free(driver);
}

static char *find_program(DriverKind kind, const char *bindir, GError **error) {
    g_autofree char *pg_config = g_build_filename(bindir, "pg_config", NULL);
    g_autofree char *pgxs =
        process_output(&(ProcessSpec){.argv = STRV(pg_config, "--pgxs")}, SECONDS(60), error);
    if (!pgxs)
        return NULL;
    g_autofree char *program = g_canonicalize_filename(
        kind == DRIVER_REGRESS ? "../../test/regress/pg_regress"
                               : "../../test/isolation/pg_isolation_regress",
        g_strchomp(pgxs));
    if (g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        return g_steal_pointer(&program);
    error_set(error, ERROR_INPUT, "%s is missing", program);
    error_hint(error, "install PostgreSQL's client or development package");
    return NULL;
}

Driver *driver_new(DriverKind kind, const char *bindir, const char *folder, Micros timeout,
                   Footprint *footprint, GError **error) {
    g_autoptr(Driver) driver = g_new(Driver, 1);
    *driver = (Driver){
        .kind = kind, .bindir = g_strdup(bindir), .timeout = timeout, .footprint = footprint};
    driver->program = find_program(kind, bindir, error);
    driver->dir = driver->program ? tempdir_new(error) : NULL;
    if (!driver->dir)
        return NULL;
    if (strpbrk(driver->dir->path, "\"$`\\")) {
        error_set(error, ERROR_INPUT, "pg_regress would hand %s to a shell", driver->dir->path);
        error_hint(error, "set TMPDIR to a folder with a plain name");
        return NULL;
    }
    g_autofree char *scribbles = g_build_filename(driver->dir->path, "results", NULL);
    return rewrite_folder(folder, driver->dir->path, error) && file_make_dir(scribbles, error)
               ? g_steal_pointer(&driver)
               : NULL;
}

void driver_use_restart(Driver *driver, Restarter restart) {
    driver->restart = restart;
}

gboolean driver_take_wiped(Driver *driver) {
    gboolean wiped = driver->wiped;
    driver->wiped = FALSE;
    return wiped;
}

const char *driver_folder(const Driver *driver) {
    return driver->dir->path;
}

void driver_announce(Driver *driver, const char *what, guint total) {
    g_free(driver->what);
    driver->what = g_strdup(what);
    driver->done = 0;
    driver->total = total;
}

static char *test_path(const Driver *driver, const char *name, const char *file) {
    return g_build_filename(driver->dir->path, "runs", name, file, NULL);
}

char *driver_output(const Driver *driver, const char *name) {
    return g_strdup_printf("%s/runs/%s/results/%s.out", driver->dir->path, name, name);
}

static char *read_or_empty(char *path) {
    g_autofree char *owned = path;
    g_autoptr(GBytes) bytes = file_read(owned, MOST_OUTPUT_BYTES, NULL);
    return g_strdup(bytes ? g_bytes_get_data(bytes, NULL) : "");
}

char *driver_script(DriverKind kind, const char *folder, const char *name) {
    return read_or_empty(g_strdup_printf(
        kind == DRIVER_REGRESS ? "%s/sql/%s.sql" : "%s/specs/%s.spec", folder, name));
}

char *driver_refusal(const Driver *driver, const char *name) {
    g_autofree char *script = driver_script(driver->kind, driver->dir->path, name);
    return footprint_refusal(driver->footprint, script);
}

/* The limit ends a client whose server sends rows for ever. */
static void set_up_child(gpointer log) {
    int fd = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    dup2(fd, STDOUT_FILENO);
    dup2(fd, STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_OUTPUT_BYTES, MOST_OUTPUT_BYTES});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* pg_regress pastes the database and the folder of psql into a shell command. It gets the names of
 * variables instead, whose values the shell does not read as code. */
static char **environment(const Driver *driver, const Target *target) {
    g_auto(GStrv) libpq = target_env(target);
    g_autoptr(GString) database = g_string_new(target_get(target, "dbname"));
    g_string_replace(database, "\\", "\\\\", 0);
    g_string_replace(database, "'", "\\'", 0);
    g_autofree char *database_entry = g_strdup_printf(
        "PGLAB_DATABASE=%s'%s'", driver->kind == DRIVER_REGRESS ? "dbname=" : "", database->str);
    g_autofree char *bindir_entry = g_strconcat("PGLAB_BINDIR=", driver->bindir, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)libpq);
    g_strv_builder_add_many(builder, database_entry, bindir_entry, "PG_REGRESS_DIFF_OPTS=-a -U3",
                            NULL);
    return g_strv_builder_end(builder);
}

gboolean driver_check(const Driver *driver, const Target *target, GError **error) {
    const char *options = target_get(target, "options");
    g_autofree char *all = g_strconcat("-c intervalstyle=postgres_verbose ", options, NULL);
    g_autoptr(Target) with_options = target_with(target, "options", all);
    g_auto(GStrv) env = target_env(with_options);
    g_autofree char *psql = g_build_filename(driver->bindir, "psql", NULL);
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV(psql, "-Xwc", "SELECT 1"), .env = (const char *const *)env},
        SECONDS(60), error);
    return said != NULL;
}

static gboolean start(Driver *driver, Lane *lane, DriverTest *test, GError **error) {
    if (!text_is_name(test->name))
        return error_set(error, ERROR_INPUT, "'%s' is not the name of a test", test->name);
    g_autofree char *folder = test_path(driver, test->name, NULL);
    g_autofree char *log = test_path(driver, test->name, "log");
    file_remove_tree(folder);
    if (!file_make_dir(folder, error))
        return FALSE;
    g_autofree char *script = driver_script(driver->kind, driver->dir->path, test->name);
    footprint_starts(driver->footprint, script);
    g_auto(GStrv) env = environment(driver, lane->target);
    lane->process = process_spawn(
        &(ProcessSpec){.argv = STRV(driver->program, "--use-existing", "--dbname=$PGLAB_DATABASE",
                                    "--bindir=$PGLAB_BINDIR", "--dlpath", REWRITE_NO_FOLDER,
                                    "--inputdir=.", "--outputdir", folder, test->name),
                       .env = (const char *const *)env,
                       .directory = driver->dir->path,
                       .in_child = set_up_child,
                       .in_child_data = log},
        G_SUBPROCESS_FLAGS_NONE, error);
    if (!lane->process)
        return FALSE;
    lane->group = process_tie_group(lane->process);
    lane->test = test;
    lane->started = clock_now();
    return TRUE;
}

static void vacate(Lane *lane) {
    if (lane->process && g_subprocess_get_identifier(lane->process) && lane->group > 1)
        kill(-lane->group, SIGKILL);
    g_clear_object(&lane->process);
    lane->test = NULL;
}

/* A server that keeps its data in memory comes back empty. Only regression tests build on others.
 */
static gboolean has_survived(const Driver *driver, const Target *target) {
    g_autoptr(Pq) pq = target_open(target, NULL);
    g_autofree char *table = !pq ? NULL
                                 : server_value(pq,
                                                "SELECT table_name FROM information_schema.tables"
                                                " WHERE lower(table_schema) = 'public'",
                                                NULL);
    return pq && (table || driver->kind == DRIVER_ISOLATION);
}

/* A backend does not notice that its client has gone until it has something to say. */
static gboolean end_sessions(const Driver *driver, const Target *target, const char *name) {
    g_autofree char *application =
        g_strconcat(driver->kind == DRIVER_REGRESS ? "pg_regress/" : "isolation/", name, NULL);
    g_autoptr(Pq) pq = target_open(target, NULL);
    return pq && pq_query(pq,
                          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                          " WHERE datname = current_database()"
                          " AND starts_with(application_name || '/', $1 || '/')",
                          STRV(application), SECONDS(10), NULL);
}

static gboolean revive(Driver *driver, const Target *target, DriverTest *test, GError **error) {
    const Target *home = footprint_inventory(driver->footprint)->target;
    gboolean restarted = FALSE;
    if (!restart_if_down(&driver->restart, home, test->name, driver->timeout, &restarted, error))
        return FALSE;
    gboolean lingers =
        !restarted && test->outcome >= DRIVER_BROKE && !end_sessions(driver, target, test->name);
    /* A hung session would keep its locks, and perhaps a core, from all later tests. */
    if (lingers && test->outcome == DRIVER_HUNG && driver->restart.run) {
        g_autofree char *why = g_strdup_printf("to end the hung session of %s", test->name);
        if (!restart_now(&driver->restart, home, why, error))
            return FALSE;
        restarted = TRUE;
    }
    if (!restarted || has_survived(driver, target))
        return TRUE;
    driver->wiped = !loop_interrupted();
    test->settled = driver->lanes == 1;
    return error_set(error, ERROR_FAILED, "the restart after %s lost the server's data",
                     test->name);
}

static gboolean has_ended(const Lane *lane) {
    return !g_subprocess_get_identifier(lane->process);
}

static gboolean is_over(gpointer job, gpointer heat) {
    const Lane *lane = job;
    return has_ended(lane) || clock_now() - lane->started > ((Heat *)heat)->driver->timeout;
}

static gboolean finish(gpointer job, gpointer heat, GError **error) {
    Lane *lane = job;
    Driver *driver = ((Heat *)heat)->driver;
    DriverTest *test = lane->test;
    test->duration = clock_now() - lane->started;
    test->outcome = DRIVER_HUNG;
    if (has_ended(lane)) {
        g_autofree char *log = read_or_empty(test_path(driver, test->name, "log"));
        int status = g_subprocess_get_if_exited(lane->process)
                         ? g_subprocess_get_exit_status(lane->process)
                         : -1;
        test->outcome = status == 0                                     ? DRIVER_SAME
                        : status == 1 && !strstr(log, "(test process ") ? DRIVER_DIFFERENT
                                                                        : DRIVER_BROKE;
    }
    vacate(lane);
    if (driver->what)
        progress_live("%s: %u of %u", driver->what, ++driver->done, driver->total);
    /* One that ran to its end may still have left the server hung, for the next to be blamed. */
    return test->outcome < (driver->restart.run ? DRIVER_DIFFERENT : DRIVER_BROKE) ||
           revive(driver, lane->target, test, error);
}

static DriverTest *take_next(GPtrArray *waiting, gboolean first_lane) {
    for (guint i = 0; i < waiting->len; i++)
        if (first_lane || !((DriverTest *)waiting->pdata[i])->first_lane)
            return g_ptr_array_remove_index(waiting, i);
    return NULL;
}

static gpointer start_next(gpointer data, GError **error) {
    Heat *heat = data;
    for (Lane *lane = heat->lanes; lane < heat->lanes + heat->driver->lanes; lane++) {
        DriverTest *next = lane->test ? NULL : take_next(heat->waiting, lane == heat->lanes);
        if (next)
            return start(heat->driver, lane, next, error) ? lane : NULL;
    }
    return NULL;
}

gboolean driver_run(Driver *driver, DriverTest *tests, guint count, const Target *const *targets,
                    guint lane_count, GError **error) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        if (tests[i].settled)
            continue;
        tests[i].outcome = DRIVER_NOT_RUN;
        g_ptr_array_add(waiting, &tests[i]);
    }
    driver->lanes = MIN(lane_count, waiting->len);
    g_autofree Lane *lanes = g_new0(Lane, lane_count);
    for (guint i = 0; i < lane_count; i++)
        lanes[i].target = targets[i];
    g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func((GDestroyNotify)vacate);
    return jobs_run(&(Jobs){start_next, is_over, finish, .data = &(Heat){driver, lanes, waiting}},
                    running, error);
}

static char *last_words(const Driver *driver, const char *name) {
    g_autofree char *output = read_or_empty(driver_output(driver, name));
    g_autofree char *log = read_or_empty(test_path(driver, name, "log"));
    const char *said = g_strchomp(*output ? output : log);
    const char *start = said + strlen(said) - MIN(strlen(said), LAST_WORDS);
    if (start > said && strchr(start, '\n'))
        start = strchr(start, '\n') + 1;
    return g_strdelimit(g_strdup(start), "\n\t", ' ');
}

/* The error that ended the test, a failed set-up or the end of the session; or NULL. */
static char *final_error(const Driver *driver, const DriverTest *test) {
    g_autofree char *output = read_or_empty(driver_output(driver, test->name));
    const char *end = output + strlen(output) - MIN(strlen(output), LAST_ERROR);
    g_autoptr(GRegex) refusal =
        g_regex_new("(?:^(?!teardown)[\\w ]+ failed: ERROR|\\b(?:FATAL|PANIC)):  .*",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(refusal, end, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

static char *describe(const Driver *driver, const DriverTest *test, const char *diff) {
    if (test->outcome < DRIVER_BROKE)
        return diff_summary(diff);
    g_autofree char *words = last_words(driver, test->name);
    if (test->outcome == DRIVER_BROKE) {
        g_autofree char *last = final_error(driver, test);
        return g_strconcat("broke off: ", last ?: words, NULL);
    }
    return g_strdup_printf("no end after %g s%s%s", IN_SECONDS(driver->timeout),
                           *words ? ", at: " : "", words);
}

/* The first error that was not expected explains most of what follows it, unless one ended the
 * test. */
static char *find_kind(const Driver *driver, const DriverTest *test, const char *diff) {
    if (test->outcome == DRIVER_HUNG)
        return g_strdup("no answer in time");
    gboolean broke = test->outcome == DRIVER_BROKE;
    g_autofree char *line = broke ? final_error(driver, test) : diff_new_error(diff);
    return line ? cause_of_error(NULL, strstr(line, ":  ") + strlen(":  "))
                : g_strdup(broke ? "the test broke off" : "other output, with no new error");
}

void driver_report(const Driver *driver, const DriverTest *test, TestResult about,
                   Results *results) {
    g_autofree char *diffs = read_or_empty(test_path(driver, test->name, "regression.diffs"));
    g_autofree char *own_diff = diff_hunks(diffs);
    g_autofree char *reason = NULL;
    g_autofree char *kind = NULL;
    gboolean passed =
        about.diff && test->outcome < DRIVER_BROKE ? !*about.diff : test->outcome == DRIVER_SAME;
    const char *diff = about.diff ? about.diff : own_diff;
    about.id = about.id ? about.id : test->name;
    about.duration = test->duration;
    about.alter = TRUE;
    about.diff = *diff ? diff : NULL;
    if (test->outcome == DRIVER_NOT_RUN) {
        about.status = TEST_SKIPPED;
        about.reason = "it was not reached";
    } else if (!passed) {
        about.status = TEST_FAILED;
        about.reason = reason = describe(driver, test, diff);
        kind = find_kind(driver, test, diff);
        about.kind = kind;
        if (g_regex_match_simple("(got|unexpected) \"ERROR:  (permission denied|must be superuser)",
                                 reason, G_REGEX_RAW, 0))
            about.sql_state = "42501";
    }
    results_add(results, &about);
}
