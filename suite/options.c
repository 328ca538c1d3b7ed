#include "suite/options.h"

static gboolean has_part(const char *name, const char *part) {
    return strcasestr(name, part) != NULL;
}

static gboolean selects_place(const SuiteOptions *options, const TestResult *test) {
    return !(options->core_only && test->optional) &&
           (!options->category || has_part(test->domain, options->category) ||
            has_part(test->topic, options->category));
}

gboolean suite_selects(const SuiteOptions *options, const TestResult *test) {
    gboolean named = !options->only;
    for (const char *const *pattern = options->only; !named && *pattern; pattern++)
        named = g_pattern_match_simple(*pattern, test->id);
    return named && selects_place(options, test);
}

gboolean suite_may_select(const SuiteOptions *options, const TestResult *place,
                          const char *prefix) {
    gboolean named = !options->only;
    for (const char *const *pattern = options->only; !named && *pattern; pattern++)
        named = strncmp(*pattern, prefix, MIN(strcspn(*pattern, "*?"), strlen(prefix))) == 0;
    return named && selects_place(options, place);
}
