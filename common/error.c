#include "common/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

enum { MOST_NAMES_LISTED = 30, LONGEST_NAME = 80, LONGEST_LIST = 8000 };

G_DEFINE_QUARK(pglab_error, error)

#define FORMATTED(name, format)                             \
    va_list args;                                           \
    va_start(args, format);                                 \
    g_autofree char *name = g_strdup_vprintf(format, args); \
    va_end(args)

gboolean error_set(GError **error, ErrorKind kind, const char *format, ...) {
    FORMATTED(message, format);
    g_set_error_literal(error, PGLAB_ERROR, kind, message);
    return FALSE;
}

gboolean error_from_errno(GError **error, const char *format, ...) {
    int cause = errno;
    FORMATTED(message, format);
    return error_set(error, ERROR_FAILED, "%s: %s", message, g_strerror(cause));
}

gboolean error_context(GError **error, const char *format, ...) {
    FORMATTED(context, format);
    g_prefix_error(error, "%s: ", context);
    return FALSE;
}

gboolean error_hint(GError **error, const char *format, ...) {
    if (error && *error) {
        FORMATTED(hint, format);
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strconcat(message, "\nhint: ", hint, NULL);
    }
    return FALSE;
}

gboolean error_collect(GError **all, GError **problem) {
    static const char cut[] = "\nand more";
    g_autoptr(GError) next = g_steal_pointer(problem);
    if (!next || !all)
        return !next;
    if (!*all) {
        *all = g_steal_pointer(&next);
    } else if (!g_str_has_suffix((*all)->message, cut) && !strstr((*all)->message, next->message)) {
        g_autofree char *before = (*all)->message;
        (*all)->message = strlen(before) > LONGEST_LIST
                              ? g_strconcat(before, cut, NULL)
                              : g_strconcat(before, "\n", next->message, NULL);
    }
    return FALSE;
}

static size_t edit_distance(const char *a, const char *b) {
    size_t length = strlen(b);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

gboolean error_unknown(GError **error, const char *what, const char *name,
                       const char *const *known) {
    g_autofree char *shown = g_strndup(name, LONGEST_NAME);
    error_set(error, ERROR_INPUT, "unknown %s '%s'", what, shown);
    const char *nearest = NULL;
    size_t best = G_MAXSIZE;
    size_t count = 0;
    for (; known[count]; count++) {
        size_t distance =
            g_str_has_prefix(known[count], shown) ? 1 : edit_distance(shown, known[count]);
        if (distance < best) {
            best = distance;
            nearest = known[count];
        }
    }
    if (!nearest)
        return FALSE;
    if (count > MOST_NAMES_LISTED)
        return error_hint(error, "did you mean '%s'?", nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    if (best > MAX(2, strlen(shown) / 2))
        return error_hint(error, "choose from: %s", all);
    return error_hint(error, "did you mean '%s'? Choose from: %s", nearest, all);
}

ExitStatus error_report(const GError *error) {
    g_autofree char *message = text_printable(error->message);
    fprintf(stderr, "pglab: %s\n", message);
    gboolean callers = error->domain == PGLAB_ERROR
                           ? error->code == ERROR_INPUT || error->code == ERROR_UNSUPPORTED
                           : error->domain == G_OPTION_ERROR || error->domain == G_FILE_ERROR;
    return callers ? STATUS_BAD_INPUT : STATUS_INCONCLUSIVE;
}
