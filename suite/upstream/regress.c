#include "suite/upstream/regress.h"

#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"
#include "common/yaml.h"
#include "suite/diff.h"
#include "suite/left_out.h"
#include "suite/upstream/rewrite.h"
#include "suite/upstream/stock.h"

#define FIXTURE "test_setup"
#define EXCLUSIONS "Exclusions: tests that a stock server fails as a remote target"
enum { MOST_AT_ONCE = 20, MOST_OUTPUT_BYTES = 64 << 20 };

typedef struct {
    const SuiteRun *run;
    Yaml *list; /* suite/data/regress.yaml */
    char *folder;
    Schedule *schedule;
    Driver *driver;
    char *database;
    char *stock; /* the folder of a stock server's outputs, or NULL */
    guint last_selected;
} Regress;

static void regress_clear(Regress *regress) {
    g_clear_pointer(&regress->list, yaml_unref);
    g_clear_pointer(&regress->schedule, schedule_free);
    g_clear_pointer(&regress->driver, driver_free);
    g_free(regress->folder);
    g_free(regress->database);
    g_free(regress->stock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Regress, regress_clear)

static Yaml *load_list(void) {
    return yaml_load_named("list", "suite/data", "regress", NULL);
}

static gboolean lists(const Yaml *names, const char *name) {
    for (guint i = 0; i < names->count; i++)
        if (g_str_equal(names->items[i]->text, name))
            return TRUE;
    return FALSE;
}

static TestResult place(const Yaml *list, const char *name) {
    const Yaml *domains = yaml_get(list, "optional");
    for (guint i = 0; i < domains->count; i++)
        for (guint j = 0; j < domains->items[i]->count; j++)
            if (lists(domains->items[i]->items[j], name))
                return (TestResult){.domain = domains->keys[i]->text,
                                    .topic = domains->items[i]->keys[j]->text,
                                    .optional = TRUE};
    return (TestResult){.domain = SUITE_DOMAIN, .topic = "sql_regression"};
}

gboolean regress_wanted(const SuiteOptions *options) {
    g_autoptr(Yaml) list = load_list();
    TestResult core = place(list, "");
    gboolean wanted = suite_may_select(options, &core, "regress-");
    const Yaml *domains = yaml_get(list, "optional");
    for (guint i = 0; i < domains->count; i++) {
        for (guint j = 0; j < domains->items[i]->count; j++) {
            TestResult optional = place(list, domains->items[i]->items[j]->items[0]->text);
            wanted |= suite_may_select(options, &optional, "regress-");
        }
    }
    return wanted && !options->no_regress;
}

static gboolean is_selected(const Regress *regress, const char *name) {
    g_autofree char *id = g_strconcat("regress-", name, NULL);
    TestResult test = place(regress->list, name);
    test.id = id;
    return suite_selects(regress->run->options, &test);
}

/* Tests build on earlier ones, so all that come before a selected one run, unless named singly. */
static gboolean is_needed(guint index, const char *name, gpointer data) {
    const Regress *regress = data;
    if (index >= regress->last_selected)
        return FALSE;
    return !regress->run->options->only || g_str_equal(name, FIXTURE) || is_selected(regress, name);
}

static gboolean choose_tests(Regress *regress, GError **error) {
    g_autoptr(Schedule) all = schedule_read(regress->folder, "parallel_schedule", error);
    if (!all)
        return FALSE;
    for (guint i = 0; i < all->tests->len; i++) {
        const char *name = schedule_test(all, i)->name;
        g_autofree char *id = g_strconcat("regress-", name, NULL);
        TestResult test = place(regress->list, name);
        test.id = id;
        if (!suite_selects(regress->run->options, &test))
            continue;
        results_ask(regress->run->results, &test);
        regress->last_selected = i + 1;
    }
    regress->schedule = schedule_filter(all, is_needed, regress);
    return TRUE;
}

static gboolean is_harmless(guint index G_GNUC_UNUSED, const char *name, gpointer data) {
    const Regress *regress = data;
    g_autofree char *why = driver_refusal(regress->driver, name);
    g_autofree char *id = g_strconcat("regress-", name, NULL);
    TestResult test = place(regress->list, name);
    test.id = id;
    if (why && is_selected(regress, name))
        left_out_add(regress->run->results, test, why);
    return !why;
}

static void leave_out_harmful(Regress *regress) {
    g_autoptr(Schedule) chosen = regress->schedule;
    regress->schedule = schedule_filter(chosen, is_harmless, regress);
    regress->schedule->has_gaps = regress->schedule->tests->len < chosen->tests->len;
}

static const char *exclusion(const Regress *regress, const char *name) {
    const Yaml *entries = yaml_get(regress->list, "exclusions");
    for (guint i = 0; i < entries->count; i++) {
        const Yaml *entry = entries->items[i];
        int from_major = 0, up_to_major = G_MAXINT;
        yaml_int(yaml_get(entry, "from_major"), 0, G_MAXINT, &from_major, NULL);
        yaml_int(yaml_get(entry, "up_to_major"), 0, G_MAXINT, &up_to_major, NULL);
        if (lists(yaml_get(entry, "tests"), name) && regress->run->major >= from_major &&
            regress->run->major <= up_to_major &&
            !(yaml_get(entry, "other_name") &&
              g_strv_contains(STRV(REWRITE_DATABASE, REWRITE_ALIAS), regress->database)))
            return yaml_get(entry, "reason")->text;
    }
    return NULL;
}

static const Target *choose_database(Regress *regress, GError **error) {
    const SuiteRun *run = regress->run;
    g_autoptr(Pq) pq = target_open(run->writer, error);
    if (!pq)
        return NULL;
    g_autofree char *taken =
        server_value(pq, "SELECT 1 FROM pg_database WHERE datname = $1", STRV(REWRITE_DATABASE));
    const char *name = taken ? REWRITE_ALIAS : REWRITE_DATABASE;
    if (inventory_shares(footprint_inventory(run->footprint), name) && taken) {
        error_set(error, ERROR_FAILED,
                  "the server has both " REWRITE_DATABASE " and " REWRITE_ALIAS ", the names for "
                  "their database; if a run that was killed left one, drop it");
        return NULL;
    }
    const Target *target = footprint_database(run->footprint, name);
    if (!target) {
        name = run->server->database;
        target = footprint_take_database(run->footprint, error);
    }
    g_free(regress->database);
    regress->database = g_strdup(name);
    return target && rewrite_database(driver_folder(regress->driver), name, error) ? target : NULL;
}

static gboolean attempt(Regress *regress, guint width, gboolean *tangled, GError **error) {
    const Target *target = choose_database(regress, error);
    driver_announce(regress->driver, "regression tests", regress->schedule->tests->len);
    return target && driver_check(regress->driver, target, error) &&
           schedule_run(regress->schedule, regress->driver, target, width,
                        width > 1 ? tangled : NULL, error);
}

static guint count_settled(const Schedule *schedule) {
    guint count = 0;
    for (guint i = 0; i < schedule->tests->len; i++)
        count += schedule_test(schedule, i)->settled;
    return count;
}

static gboolean run_tests(Regress *regress, GError **error) {
    const SuiteRun *run = regress->run;
    /* A test that reconnects has two connections for a moment. */
    int width = CLAMP(run->server->free_connections / 2, 1, MOST_AT_ONCE);
    if (run->options->parallel)
        width = MIN(width, run->options->parallel);
    for (width = run->server->session_fault ? 1 : width;;) {
        gboolean tangled = FALSE;
        guint settled = count_settled(regress->schedule);
        gboolean ran = attempt(regress, width, &tangled, error);
        if (!tangled && !driver_take_wiped(regress->driver))
            return ran;
        g_clear_error(error);
        results_note(run->results,
                     tangled
                         ? "Several regression tests broke off or hung at once, so all were run "
                           "again, one at a time, to find those at fault."
                         : "A restart lost the server's data, so the regression tests were run "
                           "again without those that had brought it down.");
        /* One at a time is slow, and needless if the test at fault is known. */
        if (count_settled(regress->schedule) == settled)
            width = 1;
        schedule_reset(regress->schedule);
        if (!footprint_clean(run->footprint, error))
            return FALSE;
    }
}

static gboolean find_stock(Regress *regress, GError **error) {
    gboolean needed = FALSE;
    for (guint i = 0; i < regress->schedule->tests->len; i++) {
        const DriverTest *test = schedule_test(regress->schedule, i);
        needed |= (test->outcome == DRIVER_DIFFERENT || test->outcome == DRIVER_BROKE) &&
                  is_selected(regress, test->name);
    }
    StockSpec spec = {DRIVER_REGRESS, regress->folder, regress->schedule, regress->database};
    return !needed || stock_run(regress->run, &spec, &regress->stock, error);
}

/* "" if the target printed what the stock server did; NULL if that cannot be told. */
static char *stock_diff(const Regress *regress, const char *name) {
    g_autofree char *stock_path = NULL;
    if (stock_outcome(regress->stock, name, &stock_path) == DRIVER_BROKE || !stock_path)
        return NULL;
    g_autofree char *actual_path = driver_output(regress->driver, name);
    g_autofree char *stock = file_read_text(stock_path, MOST_OUTPUT_BYTES, NULL);
    g_autofree char *actual = file_read_text(actual_path, MOST_OUTPUT_BYTES, NULL);
    if (!stock || !actual)
        return diff_files(stock_path, actual_path, NULL);
    g_autofree char *wanted = stock_in_words_of(stock, actual);
    return diff_texts(wanted, actual, NULL);
}

static void publish(const Regress *regress, const char *name, const char *handling,
                    const char *reason) {
    Results *results = regress->run->results;
    if (!json_object_get(results->facts, "exclusions")) {
        json_put(results->facts, "exclusions", json_array());
        results_row(results, EXCLUSIONS, STRV("test", "handling", "reason"));
    }
    results_row(results, EXCLUSIONS, STRV(name, handling, reason));
    json_array_append_new(
        json_object_get(results->facts, "exclusions"),
        json_pack("{ss ss ss}", "test", name, "handling", handling, "reason", reason));
}

static void report(const Regress *regress, const DriverTest *test) {
    g_autofree char *id = g_strconcat("regress-", test->name, NULL);
    TestResult about = place(regress->list, test->name);
    about.id = id;
    const char *reason = exclusion(regress, test->name);
    gboolean differs = test->outcome == DRIVER_DIFFERENT;
    g_autofree char *diff = differs ? stock_diff(regress, test->name) : NULL;
    /* With a table missing, the same errors as a stock server's show nothing. */
    gboolean in_gap = differs && regress->schedule->has_gaps && !reason;
    if (in_gap && (!diff || !*diff)) {
        left_out_add(regress->run->results, about,
                     "it may need what a test that was left out makes");
        return;
    }
    if (in_gap) {
        about.diff = diff;
    } else if (diff && reason) {
        about.diff = diff;
        about.description = "Compared with a stock server run the same way.";
        publish(regress, test->name, "compared with stock", reason);
    } else if (stock_fails_too(regress->stock, test)) {
        results_skip(regress->run->results, about, STOCK_FAILS_TOO);
        return;
    } else if (reason && differs) {
        publish(regress, test->name, "not scored", reason);
        results_skip(regress->run->results, about, reason);
        return;
    } else if (reason) {
        publish(regress, test->name, "scored as usual", reason);
    }
    driver_report(regress->driver, test, about, regress->run->results);
}

gboolean regress_run(const SuiteRun *run, GError **error) {
    g_auto(Regress) regress = {.run = run,
                               .list = load_list(),
                               .folder =
                                   g_build_filename(run->corpus->root, "src/test/regress", NULL),
                               .database = g_strdup(REWRITE_DATABASE)};
    if (!choose_tests(&regress, error))
        return FALSE;
    if (!regress.schedule->tests->len)
        return TRUE;
    if (run->obstacle)
        return error_set(error, ERROR_FAILED, "%s", run->obstacle);
    Micros timeout = run->options->timeout ? run->options->timeout : SCHEDULE_TIMEOUT;
    regress.driver =
        driver_new(DRIVER_REGRESS, run->bindir, regress.folder, timeout, run->footprint, error);
    if (!regress.driver)
        return FALSE;
    driver_use_restart(regress.driver, run->restart);
    leave_out_harmful(&regress);
    if (!regress.schedule->tests->len)
        return TRUE;
    gboolean ran = run_tests(&regress, error);
    gboolean ok = (loop_interrupted() || find_stock(&regress, ran ? error : NULL)) && ran;
    for (guint i = 0; i < regress.schedule->tests->len; i++) {
        const DriverTest *test = schedule_test(regress.schedule, i);
        if (test->outcome != DRIVER_NOT_RUN && is_selected(&regress, test->name))
            report(&regress, test);
    }
    return ok;
}
