#include "suite/causes.h"

#include "common/sql.h"

enum { CAUSE_WIDTH = 90, EXAMPLE_WIDTH = 240, SQL_STATE_LENGTH = 5 };

static int commonest_first(gconstpointer a, gconstpointer b) {
    return ((const Cause *)b)->count - ((const Cause *)a)->count;
}

/* Upstream's tests print no SQLSTATE, and still share their causes with probes. */
static const char *without_sql_state(const char *cause) {
    size_t code = strspn(cause, G_CSET_A_2_Z G_CSET_DIGITS);
    return code == SQL_STATE_LENGTH && cause[code] == ' ' && strcspn(cause, G_CSET_DIGITS) < code
               ? cause + code + 1
               : cause;
}

GArray *causes_find(const Results *results, TestStatus status) {
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(Cause));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->tests->len; i++) {
        const TestResult *test = results->tests->pdata[i];
        if (test->status != status)
            continue;
        const char *name = test->kind ? test->kind : test->reason ? test->reason : "";
        const char *key = without_sql_state(name);
        if (!g_hash_table_contains(places, key)) {
            g_hash_table_insert(places, (char *)key, GUINT_TO_POINTER(causes->len));
            g_array_append_vals(causes, &(Cause){name, 0, test}, 1);
        }
        g_array_index(causes, Cause, GPOINTER_TO_UINT(g_hash_table_lookup(places, key))).count++;
    }
    g_array_sort(causes, commonest_first);
    return causes;
}

char *cause_of_error(const char *sql_state, const char *message) {
    /* Quotations, calls, numbers, and words that can only be names. */
    static GRegex *particulars, *preamble;
    if (!particulars) {
        /* What programs and drivers put before the server's words. */
        preamble = g_regex_new(
            "^(?:.*?\\b(?:ERROR|FATAL|\\w+: error): |\\S+ exited with status \\d+: (?=.))?"
            "(?:[\\w.]*(?:[Ee]rror|Exception)[\\w.]*: (?=.))*",
            G_REGEX_RAW, 0, NULL);
        particulars = g_regex_new("(?:\"[^\"]*+\"?)++|(?<!\\w)'[^']*+'?|[\\w.]++\\([^)]*+\\)|"
                                  "\\b(?=[\\w.]*[\\d_])[\\w.]++",
                                  G_REGEX_RAW, 0, NULL);
    }
    g_autofree char *brief = sql_brief(message, 4 * CAUSE_WIDTH);
    g_autofree char *line = g_regex_replace_literal(preamble, brief, -1, 0, "", 0, NULL);
    g_autofree char *general = g_regex_replace_literal(particulars, line, -1, 0, "...", 0, NULL);
    general[strcspn(general, ";:")] = '\0';
    g_autofree char *cause = g_strconcat(sql_state ? sql_state : "", " ", general, NULL);
    return sql_brief(cause, CAUSE_WIDTH);
}

char *cause_example(const Cause *cause) {
    const TestResult *test = cause->example;
    g_autofree char *reason = sql_brief(test->reason ? test->reason : "", EXAMPLE_WIDTH);
    return g_strdup_printf("%s/%s: %s", test->topic, test->id, reason);
}
