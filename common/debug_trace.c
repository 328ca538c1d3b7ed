#include "common/debug_trace.h"

#include <stdio.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/text.h"

static struct {
    FILE *file;
    GPtrArray *secrets;
    GRegex *suspect;
} trace;

gboolean debug_trace_open(const char *dir, GError **error) {
    const char *wanted = g_getenv(DEBUG_TRACE_VARIABLE);
    g_assert(!trace.file);
    if (!wanted || g_strv_contains(STRV("", "0"), wanted))
        return TRUE;
    g_autofree char *path = g_build_filename(dir, "trace.log", NULL);
    trace.file = fopen(path, "we");
    if (!trace.file)
        return error_from_errno(error, "cannot write %s", path);
    setlinebuf(trace.file);
    trace.secrets = g_ptr_array_new_with_free_func(g_free);
    /* A password's end cannot be told in every syntax, so the rest of the line goes with it. */
    trace.suspect =
        g_regex_new("(password|secret|token)\\K.+|://\\K\\S+(?=@)", G_REGEX_CASELESS, 0, NULL);
    return TRUE;
}

void debug_trace_close(void) {
    g_clear_pointer(&trace.file, fclose);
    g_clear_pointer(&trace.secrets, g_ptr_array_unref);
    g_clear_pointer(&trace.suspect, g_regex_unref);
}

void debug_trace_hide(const char *secret) {
    if (trace.file && secret && *secret)
        g_ptr_array_add(trace.secrets, g_strdup(secret));
}

void debug_trace(const char *format, ...) {
    if (!trace.file)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    g_string_vprintf(text, format, args);
    va_end(args);
    for (guint i = 0; i < trace.secrets->len; i++)
        g_string_replace(text, trace.secrets->pdata[i], "***", 0);
    g_autofree char *line = g_strdelimit(text_printable(text->str), "\n", ' ');
    g_autofree char *safe = g_regex_replace_literal(trace.suspect, line, -1, 0, "***", 0, NULL);
    clock_append(g_string_truncate(text, 0), clock_now());
    fprintf(trace.file, "%s %s\n", text->str, safe ?: "***");
}
