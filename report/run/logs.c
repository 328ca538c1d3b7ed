#include "report/run/logs.h"

#include "history/logs.h"
#include "report/run/facts.h"

enum { MOST_LINES = 150, MOST_GATHERED = 20000, LONGEST_LINE = 240 };

#define REPEAT_WINDOW SECONDS(30)

/* `recent` gives the index of each file's last line with each text. */
static void keep_line(GArray *lines, GHashTable *recent, const LogRecord *record) {
    g_autofree char *text = facts_clip(record->text, LONGEST_LINE);
    g_autofree char *key = g_strconcat(record->file, " ", text, NULL);
    gpointer index = NULL;
    if (g_hash_table_lookup_extended(recent, key, NULL, &index)) {
        LogLine *same = &g_array_index(lines, LogLine, GPOINTER_TO_UINT(index));
        if (record->time - same->time < REPEAT_WINDOW) {
            same->repeats++;
            return;
        }
    }
    g_hash_table_replace(recent, g_steal_pointer(&key), GUINT_TO_POINTER(lines->len));
    ARRAY_ADD(LogLine, lines, record->time, g_strdup(record->file), g_steal_pointer(&text), 0);
}

static void line_clear(gpointer data) {
    LogLine *line = data;
    g_free(line->file);
    g_free(line->text);
}

GArray *logs_key_lines(const char *run_dir, const char *words, Span span, guint *total) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) recent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(LogLine));
    g_array_set_clear_func(lines, line_clear);
    const GArray *records =
        words ? logs_read(run_dir, (LogFilter){span.start, span.end, words, MOST_GATHERED}, arena)
              : NULL;
    ARRAY_EACH(const LogRecord, record, records) {
        keep_line(lines, recent, record);
    }
    *total = lines->len;
    return g_array_set_size(lines, MIN(*total, MOST_LINES));
}
