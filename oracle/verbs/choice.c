/* Picking items by the patterns on the command line. */
#include "oracle/verbs/verbs.h"

gboolean is_chosen(const char *const *patterns, const char *name) {
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return TRUE;
    return !*patterns;
}

gboolean check_chosen(const char *const *patterns, const char *what, const char *const *names,
                      GError **error) {
    for (; *patterns; patterns++) {
        const char *const *name = names;
        while (*name && !g_pattern_match_simple(*patterns, *name))
            name++;
        if (!*name)
            return error_unknown(error, what, *patterns, names);
    }
    return TRUE;
}
