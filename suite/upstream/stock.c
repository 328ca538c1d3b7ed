#include "suite/upstream/stock.h"

#include <stdio.h>

#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"
#include "suite/scratch.h"
#include "suite/upstream/rewrite.h"

/* Raise the revision when a change to the driver or to rewrite.c changes what tests print. */
enum { REVISION = 1, WIDTH = 20, MOST_DIFFERING = 60, MOST_OUTPUT_BYTES = 64 << 20 };

static void hash_text(GChecksum *sum, const char *text) {
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A user's own tree may change under the same version, so the scripts themselves are hashed. */
static char *cache_name(const Postgres *postgres, const char *tests, const Schedule *schedule,
                        const char *database) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(sum, postgres->bindir);
    hash_text(sum, database);
    for (guint i = 0; i < schedule->tests->len; i++) {
        const char *name = schedule_test(schedule, i)->name;
        g_autofree char *path = g_strdup_printf("%s/sql/%s.sql", tests, name);
        g_autofree char *script = file_read_text(path, MOST_OUTPUT_BYTES, NULL);
        hash_text(sum, name);
        hash_text(sum, script ? script : "");
    }
    return g_strdup_printf("stock/%s-%d-%.16s", postgres->version, REVISION,
                           g_checksum_get_string(sum));
}

static gboolean keep_outputs(const Driver *driver, const Schedule *schedule, const char *folder,
                             GError **error) {
    guint differing = 0;
    for (guint i = 0; i < schedule->tests->len; i++) {
        const DriverTest *test = schedule_test(schedule, i);
        if (test->outcome >= DRIVER_BROKE)
            return error_set(error, ERROR_FAILED, "the stock server did not finish %s", test->name);
        differing += test->outcome == DRIVER_DIFFERENT;
        g_autofree char *from = driver_output(driver, test->name);
        g_autofree char *to = g_strdup_printf("%s/%s.out", folder, test->name);
        g_autoptr(GBytes) bytes = file_read(from, MOST_OUTPUT_BYTES, error);
        if (!bytes ||
            !file_write(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return FALSE;
    }
    return schedule->has_gaps || differing <= MOST_DIFFERING ||
           error_set(error, ERROR_FAILED, "the stock server itself fails %u tests", differing);
}

static gboolean record(const Postgres *postgres, const char *tests, const Schedule *original,
                       const char *database, const char *folder, GError **error) {
    progress_say("running a stock PostgreSQL %s the same way, once, to compare with",
                 postgres->version);
    g_autoptr(Scratch) scratch = scratch_start(&(ScratchSpec){.postgres = postgres}, error);
    g_autoptr(Footprint) footprint =
        scratch ? footprint_new(scratch_target(scratch), TRUE, error) : NULL;
    g_autoptr(Driver) driver = footprint ? driver_new(DRIVER_REGRESS, postgres->bindir, tests,
                                                      SCHEDULE_TIMEOUT, footprint, error)
                                         : NULL;
    if (!driver || !rewrite_database(driver_folder(driver), database, error))
        return FALSE;
    const Target *target = footprint_database(footprint, database);
    if (!target && !(target = footprint_take_database(footprint, error)))
        return FALSE;
    g_autoptr(Schedule) schedule = schedule_filter(original, NULL, NULL);
    driver_announce(driver, "regression tests on the stock server", schedule->tests->len);
    return schedule_run(schedule, driver, target, WIDTH, NULL, error) &&
           keep_outputs(driver, schedule, folder, error);
}

char *stock_outputs(const SuiteRun *run, const char *tests, const Schedule *schedule,
                    const char *database, GError **error) {
    g_autoptr(Postgres) postgres = postgres_find(run->bindir, run->major, NULL);
    if (!postgres ||
        !g_strv_contains(STRV(run->corpus->version, run->server->release), postgres->version)) {
        error_set(error, ERROR_UNSUPPORTED, "no PostgreSQL %s server is installed here",
                  run->corpus->version);
        return NULL;
    }
    g_autofree char *name = cache_name(postgres, tests, schedule, database);
    g_autofree char *folder = file_cache_path(name, error);
    int lock = folder ? file_cache_lock("stock", error) : -1;
    if (lock < 0)
        return NULL;
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    gboolean ok =
        g_file_test(folder, G_FILE_TEST_IS_DIR) ||
        (file_make_dir(partial, error) &&
         record(postgres, tests, schedule, database, partial, error) &&
         (rename(partial, folder) == 0 || error_from_errno(error, "cannot make %s", folder)));
    file_remove_tree(partial);
    close(lock);
    return ok ? g_steal_pointer(&folder) : NULL;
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

gboolean stock_matches(const char *stock, const char *actual) {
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
            return FALSE;
        }
    }
    return !*actual;
}
