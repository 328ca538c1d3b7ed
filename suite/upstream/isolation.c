#include "suite/upstream/isolation.h"

#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "suite/left_out.h"
#include "suite/upstream/stock.h"

#define UPSTREAM_DATABASE "isolation_regression"
#define UNSCHEDULED_PREFIX "prepared-transactions"
enum { DEFAULT_SHARDS = 8, CONNECTIONS_EACH = 8, PREPARED_NEEDED = 3, MOST_BYTES = 64 << 20 };

static TestResult place(const char *id) {
    return (TestResult){.domain = SUITE_DOMAIN,
                        .topic = "transaction_isolation",
                        .id = id,
                        .optional = g_str_has_prefix(id, "isolation-" UNSCHEDULED_PREFIX)};
}

gboolean isolation_wanted(const SuiteOptions *options) {
    TestResult any = place("");
    return !options->no_isolation && suite_may_select(options, &any, "isolation-");
}

static gboolean is_selected(guint index G_GNUC_UNUSED, const char *name, gpointer data) {
    const SuiteRun *run = data;
    g_autofree char *id = g_strconcat("isolation-", name, NULL);
    TestResult test = place(id);
    if (!suite_selects(run->options, &test))
        return FALSE;
    results_ask(run->results, &test);
    if (!test.optional || run->server->max_prepared >= PREPARED_NEEDED)
        return TRUE;
    results_skip(run->results, test,
                 "it needs max_prepared_transactions of 3 or more, so upstream leaves it out too");
    return FALSE;
}

static gboolean is_scheduled(const Schedule *schedule, const char *name) {
    for (guint i = 0; i < schedule->tests->len; i++)
        if (g_str_equal(schedule_test(schedule, i)->name, name))
            return TRUE;
    return FALSE;
}

static Schedule *choose_specs(const SuiteRun *run, const char *folder, GError **error) {
    g_autoptr(Schedule) all = schedule_read(folder, "isolation_schedule", error);
    if (!all)
        return NULL;
    for (const char *const *name = STRV(UNSCHEDULED_PREFIX, UNSCHEDULED_PREFIX "-cic"); *name;
         name++) {
        g_autofree char *path = g_strdup_printf("%s/specs/%s.spec", folder, *name);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !is_scheduled(all, *name))
            schedule_add(all, *name);
    }
    return schedule_filter(all, is_selected, (gpointer)run);
}

static char *read_part(const Driver *driver, const char *folder, const char *name,
                       const char *suffix, char **path) {
    *path = g_strdup_printf("%s/%s/%s%s", driver_folder(driver), folder, name, suffix);
    return file_read_text(*path, MOST_BYTES, NULL);
}

/* A spec that names upstream's database gets the first lane's, and runs there. */
static gboolean rename_database(const Driver *driver, DriverTest *test, const char *database,
                                GError **error) {
    g_autofree char *quoted = server_quote(database, '"');
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = NULL;
        g_autofree char *text =
            read_part(driver, i ? "expected" : "specs", test->name, i ? ".out" : ".spec", &path);
        g_autoptr(GString) edited = g_string_new(text);
        if (!g_string_replace(edited, UPSTREAM_DATABASE, quoted, 0))
            continue;
        test->first_lane = TRUE;
        if (!file_write(path, edited->str, -1, error))
            return FALSE;
    }
    return TRUE;
}

/* Long specs go first. Steps that wait take the time, and so do specs that sleep on purpose. */
static Micros estimate(const Driver *driver, const char *name) {
    g_autofree char *path = NULL;
    g_autofree char *text = read_part(driver, "expected", name, ".out", &path);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    Micros total = 0;
    for (char **line = lines; *line; line++)
        total += g_str_has_prefix(*line, "starting permutation") ? MILLIS(10)
                 : strstr(*line, "<waiting ...>")                ? MILLIS(15)
                 : strstr(*line, "deadlock detected")            ? MILLIS(100)
                                                                 : 0;
    return total;
}

static int longest_first(gconstpointer a, gconstpointer b) {
    Micros difference = ((const DriverTest *)b)->duration - ((const DriverTest *)a)->duration;
    return (difference > 0) - (difference < 0);
}

/* The first lane may be the given database. Only that there is no first lane is an error. */
static const Target *make_lane(const SuiteRun *run, guint index, GError **error) {
    g_autofree char *name = g_strdup_printf("%s_%u", footprint_id(run->footprint), index);
    const Target *made = footprint_database(run->footprint, name);
    return made || index > 0 ? made : footprint_take_database(run->footprint, error);
}

static gboolean is_given(const SuiteRun *run, const Target *lane) {
    return !g_str_has_prefix(target_get(lane, "dbname"), footprint_id(run->footprint));
}

static GPtrArray *make_lanes(const SuiteRun *run, guint specs, GError **error) {
    int wanted = run->options->shards ? run->options->shards : DEFAULT_SHARDS;
    wanted =
        CLAMP(MIN(run->server->free_connections / CONNECTIONS_EACH, (int)specs / 2), 1, wanted);
    GPtrArray *lanes = g_ptr_array_new();
    for (const Target *lane;
         (int)lanes->len < wanted && (lane = make_lane(run, lanes->len, error));) {
        g_ptr_array_add(lanes, (gpointer)lane);
        if (is_given(run, lane))
            break;
    }
    return lanes;
}

static gboolean run_together(const SuiteRun *run, Driver *driver, Schedule *specs, GError **error) {
    g_autoptr(GPtrArray) lanes = make_lanes(run, specs->tests->len, error);
    if (!lanes->len || !loop_sleep(0, error) || !driver_check(driver, lanes->pdata[0], error))
        return FALSE;
    json_put(run->results->facts, "run.isolation_shards", json_integer(lanes->len));
    const Target *first = lanes->pdata[0];
    if (is_given(run, first))
        results_note(run->results, "No database of the run's own could be made and reached, so the "
                                   "isolation specs ran one at a time.");
    const char *database =
        is_given(run, first) ? run->server->database : target_get(first, "dbname");
    for (guint i = 0; i < specs->tests->len; i++) {
        DriverTest *test = schedule_test(specs, i);
        test->duration = estimate(driver, test->name);
        if (!rename_database(driver, test, database, error))
            return FALSE;
    }
    if (lanes->len > 1)
        g_array_sort(specs->tests, longest_first);
    driver_announce(driver, "isolation specs", specs->tests->len);
    return driver_run(driver, schedule_test(specs, 0), specs->tests->len,
                      (const Target *const *)lanes->pdata, lanes->len, error);
}

/* Specs need nothing from each other, so a restart that lost the server's data stops none. */
static gboolean goes_on(Driver *driver, gboolean ran, GError **error) {
    if (ran || !driver_take_wiped(driver))
        return ran;
    g_clear_error(error);
    return TRUE;
}

static gboolean run_alone(const SuiteRun *run, Driver *driver, DriverTest *test, GError **error) {
    if (!footprint_clean(run->footprint, error))
        return FALSE;
    const Target *lane = make_lane(run, 0, error);
    return lane && loop_sleep(0, error) &&
           goes_on(driver, driver_run(driver, test, 1, &lane, 1, error), error);
}

typedef struct {
    const Driver *driver;
    Results *results;
} SpecScreen;

static gboolean is_harmless(guint index G_GNUC_UNUSED, const char *name, gpointer data) {
    const SpecScreen *screen = data;
    g_autofree char *why = driver_refusal(screen->driver, name);
    g_autofree char *id = g_strconcat("isolation-", name, NULL);
    if (why)
        left_out_add(screen->results, place(id), why);
    return !why;
}

/* A spec that was not run again has no outcome. */
static gboolean repeat_failures(const SuiteRun *run, Driver *driver, const Schedule *specs,
                                gboolean ok, GHashTable *repeated, GError **error) {
    for (guint i = 0; specs->tests->len > 1 && i < specs->tests->len; i++) {
        DriverTest *test = schedule_test(specs, i);
        if (test->outcome != DRIVER_SAME && !test->settled) {
            g_hash_table_add(repeated, test);
            test->outcome = DRIVER_NOT_RUN;
        }
    }
    if (ok && g_hash_table_size(repeated) && run->restart.run)
        ok = restart_now(&run->restart, run->writer, "for the specs that failed", error);
    driver_announce(driver, "isolation specs that failed, again alone",
                    g_hash_table_size(repeated));
    for (guint i = 0; ok && i < specs->tests->len; i++)
        if (g_hash_table_contains(repeated, schedule_test(specs, i)))
            ok = run_alone(run, driver, schedule_test(specs, i), error);
    return ok;
}

static gboolean is_doubted(guint index, const char *name G_GNUC_UNUSED, gpointer specs) {
    DriverOutcome outcome = schedule_test(specs, index)->outcome;
    return outcome == DRIVER_DIFFERENT || outcome == DRIVER_BROKE;
}

gboolean isolation_run(const SuiteRun *run, GError **error) {
    g_autofree char *folder = g_build_filename(run->corpus->root, "src/test/isolation", NULL);
    g_autoptr(Schedule) chosen = choose_specs(run, folder, error);
    if (!chosen || !chosen->tests->len)
        return chosen != NULL;
    if (run->obstacle)
        return error_set(error, ERROR_FAILED, "%s", run->obstacle);
    Micros timeout = run->options->timeout ? run->options->timeout : SCHEDULE_TIMEOUT;
    g_autoptr(Driver) driver =
        driver_new(DRIVER_ISOLATION, run->bindir, folder, timeout, run->footprint, error);
    if (!driver)
        return FALSE;
    g_autoptr(Schedule) specs =
        schedule_filter(chosen, is_harmless, &(SpecScreen){driver, run->results});
    if (!specs->tests->len)
        return TRUE;
    driver_use_restart(driver, run->restart);
    gboolean ok = goes_on(driver, run_together(run, driver, specs, error), error);
    g_autoptr(GHashTable) repeated = g_hash_table_new(NULL, NULL);
    ok = repeat_failures(run, driver, specs, ok, repeated, error);
    g_autoptr(Schedule) doubted = schedule_filter(specs, is_doubted, specs);
    g_autofree char *stock = NULL;
    if (doubted->tests->len && !loop_interrupted())
        ok &= stock_run(run, &(StockSpec){DRIVER_ISOLATION, folder, doubted, UPSTREAM_DATABASE},
                        &stock, ok ? error : NULL);
    for (guint i = 0; i < specs->tests->len; i++) {
        const DriverTest *test = schedule_test(specs, i);
        g_autofree char *id = g_strconcat("isolation-", test->name, NULL);
        TestResult about = place(id);
        if (g_hash_table_contains(repeated, test))
            about.description = "It did not pass among the others, and this is how it went alone.";
        if (stock_fails_too(stock, test))
            results_skip(run->results, about, STOCK_FAILS_TOO);
        else if (test->outcome != DRIVER_NOT_RUN)
            driver_report(driver, test, about, run->results);
    }
    return ok;
}
