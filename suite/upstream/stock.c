#include "suite/upstream/stock.h"

#include <stdio.h>

#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/scratch.h"
#include "suite/upstream/rewrite.h"

/* Raise the revision when a change to the driver or to rewrite.c changes what tests print. */
enum { REVISION = 2, WIDTH = 20, MOST_DIFFERING = 60, MOST_OUTPUT_BYTES = 64 << 20 };

static void hash_text(GChecksum *sum, const char *text) {
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A user's own tree may change under the same version, so the scripts themselves are hashed. */
static char *cache_name(const Postgres *postgres, const StockSpec *spec) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(sum, postgres->bindir);
    hash_text(sum, spec->database);
    for (guint i = 0; i < spec->schedule->tests->len; i++) {
        const char *name = schedule_test(spec->schedule, i)->name;
        g_autofree char *script = driver_script(spec->kind, spec->tests, name);
        g_autofree char *path = g_strdup_printf("%s/expected/%s.out", spec->tests, name);
        g_autofree char *expected = file_read_text(path, MOST_OUTPUT_BYTES, NULL);
        hash_text(sum, name);
        hash_text(sum, script);
        hash_text(sum, expected ? expected : "");
    }
    return g_strdup_printf("stock/%s-%d-%.16s", postgres->version, REVISION,
                           g_checksum_get_string(sum));
}

/* Each output is kept under a name that tells how its test went. */
static char *output_path(const char *folder, const char *name, DriverOutcome outcome) {
    static const char *const endings[] = {
        [DRIVER_SAME] = "same", [DRIVER_DIFFERENT] = "different", [DRIVER_BROKE] = "broke"};
    return g_strdup_printf("%s/%s.%s", folder, name, endings[outcome]);
}

DriverOutcome stock_outcome(const char *folder, const char *name, char **output) {
    for (DriverOutcome outcome = DRIVER_SAME; folder && outcome <= DRIVER_BROKE; outcome++) {
        g_autofree char *path = output_path(folder, name, outcome);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (output)
            *output = g_steal_pointer(&path);
        return outcome;
    }
    return DRIVER_NOT_RUN;
}

gboolean stock_fails_too(const char *folder, const DriverTest *test) {
    DriverOutcome stock = stock_outcome(folder, test->name, NULL);
    return test->outcome >= DRIVER_DIFFERENT && stock >= test->outcome;
}

static gboolean keep_outputs(const Driver *driver, const Schedule *schedule, const char *folder,
                             GError **error) {
    for (guint i = 0; i < schedule->tests->len; i++) {
        const DriverTest *test = schedule_test(schedule, i);
        if (test->outcome == DRIVER_HUNG)
            return error_set(error, ERROR_FAILED, "it did not finish %s", test->name);
        g_autofree char *from = driver_output(driver, test->name);
        g_autofree char *to = output_path(folder, test->name, test->outcome);
        g_autoptr(GBytes) bytes = test->outcome == DRIVER_BROKE
                                      ? g_bytes_new_static("", 0)
                                      : file_read(from, MOST_OUTPUT_BYTES, error);
        if (!bytes ||
            !file_write(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return FALSE;
    }
    return TRUE;
}

static guint count_outcome(const Schedule *schedule, DriverOutcome outcome) {
    guint count = 0;
    for (guint i = 0; i < schedule->tests->len; i++)
        count += schedule_test(schedule, i)->outcome == outcome;
    return count;
}

static const Target *new_database(Footprint *footprint, const char *name, GError **error) {
    if (!footprint_clean(footprint, error))
        return NULL;
    return footprint_database(footprint, name) ?: footprint_take_database(footprint, error);
}

/* A later release's tests crash an earlier server. That ends the tests beside them too. */
static gboolean run_regress(Schedule *schedule, Driver *driver, Footprint *footprint,
                            const char *database, GError **error) {
    if (!rewrite_database(driver_folder(driver), database, error))
        return FALSE;
    for (guint width = WIDTH;; width = 1) {
        gboolean tangled = FALSE;
        const Target *target = new_database(footprint, database, error);
        driver_announce(driver, "regression tests on the stock server", schedule->tests->len);
        if (!target ||
            !schedule_run(schedule, driver, target, width, width > 1 ? &tangled : NULL, error))
            return FALSE;
        if (width == 1 || !count_outcome(schedule, DRIVER_BROKE))
            return TRUE;
    }
}

/* A spec that fails may leave its tables behind. */
static gboolean run_specs(Schedule *schedule, Driver *driver, Footprint *footprint,
                          const char *database, GError **error) {
    driver_announce(driver, "isolation specs on the stock server", schedule->tests->len);
    const Target *target = NULL;
    for (guint i = 0; i < schedule->tests->len; i++) {
        DriverTest *test = schedule_test(schedule, i);
        target = target ?: new_database(footprint, database, error);
        if (!target || !driver_run(driver, test, 1, &target, 1, error))
            return FALSE;
        target = test->outcome == DRIVER_SAME ? target : NULL;
    }
    return TRUE;
}

static gboolean record(const SuiteRun *run, const Postgres *postgres, const StockSpec *spec,
                       const char *folder, GError **error) {
    progress_say("running a stock PostgreSQL %s the same way, once, to compare with",
                 postgres->version);
    gboolean regress = spec->kind == DRIVER_REGRESS;
    const char *const *for_specs = STRV("max_prepared_transactions=10");
    g_autoptr(Scratch) scratch = scratch_start(
        &(ScratchSpec){.postgres = postgres, .settings = regress ? NULL : for_specs}, error);
    g_autoptr(Footprint) footprint =
        scratch ? footprint_new(scratch_target(scratch), TRUE, error) : NULL;
    g_autoptr(Driver) driver = footprint ? driver_new(spec->kind, postgres->bindir, spec->tests,
                                                      SCHEDULE_TIMEOUT, footprint, error)
                                         : NULL;
    g_autoptr(Schedule) schedule = schedule_filter(spec->schedule, NULL, NULL);
    if (!driver ||
        !(regress ? run_regress : run_specs)(schedule, driver, footprint, spec->database, error))
        return FALSE;
    /* With all the tests of its own release, so many failures mean that this machine spoiled it. */
    guint differing = count_outcome(schedule, DRIVER_DIFFERENT);
    if (differing > MOST_DIFFERING && !schedule->has_gaps && !run->options->only &&
        g_str_equal(postgres->version, run->corpus->version))
        return error_set(error, ERROR_FAILED, "it fails %u tests itself", differing);
    return keep_outputs(driver, schedule, folder, error);
}

gboolean stock_run(const SuiteRun *run, const StockSpec *spec, char **outputs, GError **error) {
    g_autoptr(Postgres) postgres = postgres_find(run->bindir, run->major, NULL);
    if (!postgres ||
        !g_strv_contains(STRV(run->corpus->version, run->server->release), postgres->version)) {
        results_note(run->results,
                     "No PostgreSQL %s server is installed here to compare with: the tests on the "
                     "list of exclusions are not scored, and other failures are unconfirmed.",
                     run->corpus->version);
        return TRUE;
    }
    g_autofree char *name = cache_name(postgres, spec);
    g_autofree char *folder = file_cache_path(name, error);
    int lock = folder ? file_cache_lock("stock", error) : -1;
    if (lock < 0)
        return FALSE;
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    gboolean ok =
        g_file_test(folder, G_FILE_TEST_IS_DIR) ||
        (file_make_dir(partial, error) && record(run, postgres, spec, partial, error) &&
         (rename(partial, folder) == 0 || error_from_errno(error, "cannot make %s", folder)));
    file_remove_tree(partial);
    close(lock);
    *outputs = ok ? g_steal_pointer(&folder) : NULL;
    return ok || error_context(error, "the stock server");
}

static const char *next_line(const char *text) {
    const char *end = strchrnul(text, '\n');
    return *end ? end + 1 : end;
}

static const char *skip_error(const char *text) {
    do
        text = next_line(text);
    while (g_str_has_prefix(text, "DETAIL:  ") || g_str_has_prefix(text, "HINT:  "));
    return text;
}

char *stock_in_words_of(const char *stock, const char *actual) {
    const char *start = actual;
    while (*stock) {
        size_t length = next_line(stock) - stock;
        gboolean refusal = g_str_has_prefix(stock, "ERROR:  could not ") &&
                           (g_strstr_len(stock, length, "\"" REWRITE_NO_FOLDER) ||
                            g_strstr_len(stock, length, " server file "));
        if (refusal && g_str_has_prefix(actual, "ERROR:  ")) {
            stock = skip_error(stock);
            actual = skip_error(actual);
        } else if (strncmp(stock, actual, length) == 0) {
            stock += length;
            actual += length;
        } else {
            break;
        }
    }
    return g_string_free(g_string_append(g_string_new_len(start, actual - start), stock), FALSE);
}
