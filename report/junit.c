#include "report/junit.h"

#include "report/page.h"

typedef struct {
    char *name;
    int counts[JUNIT_SKIPPED + 1];
    int total;
    double seconds;
    GString *cases;
} Group;

struct Junit {
    Group all;
    GPtrArray *suites;
};

static void free_suite(gpointer data) {
    g_autofree Group *suite = data;
    g_free(suite->name);
    g_string_free(suite->cases, TRUE);
}

Junit *junit_new(const char *name) {
    Junit *junit = g_new0(Junit, 1);
    junit->all.name = g_strdup(name);
    junit->suites = g_ptr_array_new_with_free_func(free_suite);
    return junit;
}

void junit_free(Junit *junit) {
    g_free(junit->all.name);
    g_ptr_array_unref(junit->suites);
    g_free(junit);
}

static Group *suite_named(Junit *junit, const char *name) {
    for (guint i = junit->suites->len; i-- > 0;) {
        Group *suite = junit->suites->pdata[i];
        if (g_str_equal(suite->name, name))
            return suite;
    }
    Group *suite = g_new(Group, 1);
    *suite = (Group){.name = g_strdup(name), .cases = g_string_new(NULL)};
    g_ptr_array_add(junit->suites, suite);
    return suite;
}

static void count(Group *group, const JunitCase *test) {
    group->counts[test->outcome]++;
    group->total++;
    group->seconds += test->seconds;
}

static void add_attribute(GString *out, const char *name, const char *value) {
    g_string_append_printf(out, " %s=\"", name);
    page_text(out, value);
    g_string_append_c(out, '"');
}

void junit_add(Junit *junit, const JunitCase *test) {
    static const char *const tags[] = {"system-out", "failure", "error", "skipped"};
    Group *suite = suite_named(junit, test->suite);
    count(suite, test);
    count(&junit->all, test);
    GString *out = suite->cases;
    g_string_append(out, "    <testcase");
    add_attribute(out, "classname", test->suite);
    add_attribute(out, "name", test->name);
    g_string_append_printf(out, " time=\"%.3f\">", test->seconds);
    if (test->outcome != JUNIT_PASSED || test->detail) {
        g_string_append_printf(out, "<%s", tags[test->outcome]);
        if (test->outcome != JUNIT_PASSED && test->message)
            add_attribute(out, "message", test->message);
        g_string_append_c(out, '>');
        page_text(out, test->detail ? test->detail : "");
        g_string_append_printf(out, "</%s>", tags[test->outcome]);
    }
    g_string_append(out, "</testcase>\n");
}

static void open_group(GString *out, const char *start, const Group *group) {
    g_string_append(out, start);
    add_attribute(out, "name", group->name);
    g_string_append_printf(
        out, " tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\" time=\"%.3f\">\n",
        group->total, group->counts[JUNIT_FAILED], group->counts[JUNIT_ERROR],
        group->counts[JUNIT_SKIPPED], group->seconds);
}

char *junit_render(const Junit *junit) {
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    open_group(out, "<testsuites", &junit->all);
    for (guint i = 0; i < junit->suites->len; i++) {
        const Group *suite = junit->suites->pdata[i];
        open_group(out, "  <testsuite", suite);
        g_string_append_printf(out, "%s  </testsuite>\n", suite->cases->str);
    }
    g_string_append(out, "</testsuites>\n");
    return g_string_free(out, FALSE);
}
