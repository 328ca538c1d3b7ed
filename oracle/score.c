#include "oracle/score.h"

#include <math.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/text.h"

enum { RATCHET_MAX_BYTES = 1 << 20 };

const Level score_levels[LEVELS] = {
    {"Connect", "the protocol's messages", "replay, pipeline"},
    {"Introspect", "catalogs, and what tools make of them", "catalog, dump, gate"},
    {"Query", "the answers to statements", "diff, sqllogictest, gen, contrib, regress"},
    {"Behave", "errors, settings, isolation and client programs",
     "diff, hermitage, isolation, tap"},
    {"Drop-in", "each driver's own tests, never summed", "client"},
};

/* Rounded down, so that 100 means all. */
static double percent(int passed, int total) {
    return total ? floor(10000.0 * passed / total) / 100 : 0;
}

static void add_to(json_t *row, const char *key, int amount) {
    json_object_set_new(row, key,
                        json_integer(json_integer_value(json_object_get(row, key)) + amount));
}

static int count_in(const json_t *row, const char *key) {
    return (int)json_integer_value(json_object_get(row, key));
}

/* L5 has a row for each client: a sum would hide one that fails everything. */
static json_t *row_of(json_t *levels, const char *level, const char *suite) {
    g_autofree char *key =
        g_str_equal(level, "L5") ? g_strconcat(level, " ", suite, NULL) : g_strdup(level);
    if (!json_object_get(levels, key))
        json_object_set_new(levels, key,
                            json_pack("{ss si si si si sf sf s{} s[]}", "name",
                                      score_levels[level[1] - '1'].name, "passed", 0, "rows_passed",
                                      0, "total", 0, "not_scored", 0, "percent", 0.0, "seconds",
                                      0.0, "suites", "failing"));
    return json_object_get(levels, key);
}

static char *usage_text(const json_t *usage) {
    return usage ? g_strdup_printf("%.2f s, %d MiB (%s)", json_real_value(json_at(usage, "cpu_s")),
                                   count_in(usage, "peak_mib"), json_text_at(usage, "process"))
                 : g_strdup("");
}

static void add_usage(Oracle *oracle, const char *suite, const json_t *effort) {
    static const char title[] = "CPU and peak memory";
    g_autofree char *target = usage_text(json_at(effort, "target"));
    g_autofree char *real = usage_text(json_at(effort, "oracle"));
    if (!*target && !*real)
        return;
    if (!json_object_get(oracle->results->tables, title))
        results_row(oracle->results, title, STRV("", "target", "oracle"));
    results_row(oracle->results, title, STRV(suite, target, real));
}

static void count_test(Oracle *oracle, json_t *row, const TestResult *test) {
    add_to(row, test->status == TEST_SKIPPED ? "not_scored" : "total", 1);
    add_to(row, "passed", test->status == TEST_PASSED);
    add_to(row, "rows_passed", test->status == TEST_PASSED || test->rows_right);
    if (test->status == TEST_FAILED)
        json_array_append_new(json_object_get(row, "failing"),
                              json_sprintf("%s/%s", test->topic, test->id));
    json_t *suites = json_object_get(row, "suites");
    if (json_object_get(suites, test->topic))
        return;
    json_t *effort = oracle_effort(oracle, test->domain, test->topic);
    double seconds = round(100 * json_real_value(json_at(effort, "seconds"))) / 100;
    json_real_set(json_at(effort, "seconds"), seconds);
    json_object_set(suites, test->topic, effort);
    add_usage(oracle, test->topic, effort);
    json_t *sum = json_object_get(row, "seconds");
    json_real_set(sum, json_real_value(sum) + seconds);
}

static char *score_text(int passed, int total) {
    return total ? g_strdup_printf("%g%%", percent(passed, total)) : g_strdup("none");
}

static void add_level(Oracle *oracle, const char *key, json_t *row) {
    int passed = count_in(row, "passed"), total = count_in(row, "total");
    json_real_set(json_object_get(row, "percent"), percent(passed, total));
    g_autofree char *score = score_text(passed, total);
    g_autofree char *by_rows = score_text(count_in(row, "rows_passed"), total);
    g_autofree char *share = g_strdup_printf("%d of %d", passed, total);
    g_autofree char *dropped = g_strdup_printf("%d", count_in(row, "not_scored"));
    g_autofree char *effort = g_strdup_printf("%.1f s", json_real_value(json_at(row, "seconds")));
    results_row(oracle->results, "Levels",
                STRV(key, json_text_at(row, "name"), score, share, by_rows, dropped, effort));
}

static void summarise_levels(Oracle *oracle) {
    json_t *levels = json_object(), *row = NULL;
    const GPtrArray *tests = oracle->results->tests;
    for (int level = '1'; level <= '5'; level++)
        for (guint i = 0; i < tests->len; i++) {
            const TestResult *test = tests->pdata[i];
            if (test->domain[1] == level)
                count_test(oracle, row_of(levels, test->domain, test->topic), test);
        }
    if (tests->len)
        results_row(oracle->results, "Levels",
                    STRV("", "", "score", "passed", "rows alone", "not scored", "effort"));
    const char *key = NULL;
    json_object_foreach (levels, key, row)
        add_level(oracle, key, row);
    json_put(oracle->results->facts, "levels", levels);
}

void score_summarise(Oracle *oracle) {
    summarise_levels(oracle);
    json_t *used = json_array();
    for (int i = EXCLUDE_NOTHING + 1; i < EXCLUSION_END; i++) {
        if (!oracle->exclusions[i])
            continue;
        if (!json_array_size(used))
            results_row(oracle->results, "Exclusions used", STRV("", "what", "items"));
        g_autofree char *number = g_strdup_printf("%d", i);
        g_autofree char *items = g_strdup_printf("%d", oracle->exclusions[i]);
        results_row(oracle->results, "Exclusions used", STRV(number, exclusion_name(i), items));
        json_array_append_new(used, json_pack("{sisssi}", "number", i, "what", exclusion_name(i),
                                              "items", oracle->exclusions[i]));
    }
    json_put(oracle->results->facts, "exclusions", used);
    json_put(oracle->results->facts, "unstable", json_integer(oracle->unstable));
}

GKeyFile *score_read_ratchet(const char *path, GError **error) {
    g_autoptr(GKeyFile) ratchet = g_key_file_new();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&ratchet);
    g_autofree char *text = file_read_text(path, RATCHET_MAX_BYTES, error);
    if (!text)
        return NULL;
    g_autoptr(GError) fault = NULL;
    g_key_file_load_from_data(ratchet, text, strlen(text), G_KEY_FILE_KEEP_COMMENTS, &fault);
    g_auto(GStrv) rows = g_key_file_get_groups(ratchet, NULL);
    for (char **row = rows; *row && !fault; row++) {
        int passed = g_key_file_get_integer(ratchet, *row, "passed", &fault);
        int total = fault ? 0 : g_key_file_get_integer(ratchet, *row, "total", &fault);
        if (!fault && (passed < 0 || passed > total))
            error_set(&fault, ERROR_INPUT, "[%s] has passed %d of %d", *row, passed, total);
    }
    if (!fault)
        return g_steal_pointer(&ratchet);
    error_set(error, ERROR_INPUT, "%s: %s", path, fault->message);
    error_hint(error, "a ratchet has sections such as [L1], each with passed = N and total = N");
    return NULL;
}

typedef enum { LEVEL_HELD, LEVEL_FELL, LEVEL_UNKNOWN } LevelChange;

/* Neither the share nor the count may fall: a smaller run would hide the one, a larger the other.
 * But where something could not run, a smaller run with no more failures shows nothing. */
static LevelChange compare_level(Oracle *oracle, GKeyFile *ratchet, const char *key,
                                 const json_t *row) {
    int best = g_key_file_get_integer(ratchet, key, "passed", NULL);
    int of = g_key_file_get_integer(ratchet, key, "total", NULL);
    int passed = count_in(row, "passed"), total = count_in(row, "total");
    if (passed >= best && (gint64)passed * of >= (gint64)best * total)
        return LEVEL_HELD;
    if (oracle->results->not_run->len && total - passed <= of - best) {
        results_note(oracle->results, "The ratchet keeps %s as it is: not all of it could run.",
                     key);
        return LEVEL_UNKNOWN;
    }
    results_note(oracle->results, "THE RATCHET SLIPPED: %s fell from %d of %d to %d of %d.", key,
                 best, of, passed, total);
    return LEVEL_FELL;
}

gboolean score_apply_ratchet(Oracle *oracle, GKeyFile *ratchet, const char *path, GError **error) {
    json_t *levels = json_at(oracle->results->facts, "levels"), *row = NULL;
    if (loop_interrupted() || oracle->results->interrupted || !json_object_size(levels)) {
        results_note(oracle->results, "The ratchet was not applied: not everything could run.");
        return TRUE;
    }
    g_auto(GStrv) keys = g_key_file_get_groups(ratchet, NULL);
    g_autoptr(json_t) known = json_copy(levels);
    gboolean fell = FALSE;
    for (char **key = keys; *key; key++) {
        LevelChange change = compare_level(oracle, ratchet, *key, json_object_get(levels, *key));
        fell |= change == LEVEL_FELL;
        if (change == LEVEL_UNKNOWN)
            json_object_del(known, *key);
    }
    oracle->ratchet = fell ? -1 : 1;
    json_put(oracle->results->facts, "ratchet", json_string(fell ? "fell" : "held"));
    if (fell)
        return TRUE;
    const char *key = NULL;
    json_object_foreach (known, key, row) {
        g_key_file_set_integer(ratchet, key, "passed", count_in(row, "passed"));
        g_key_file_set_integer(ratchet, key, "total", count_in(row, "total"));
    }
    results_note(oracle->results, "No number fell. %s has the new ones.", path);
    g_autofree char *text = g_key_file_to_data(ratchet, NULL, NULL);
    return file_write(path, text, -1, error);
}
