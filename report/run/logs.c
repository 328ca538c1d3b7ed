#include "report/run/logs.h"

#include "common/file.h"
#include "history/source.h"
#include "report/run/facts.h"

enum { MOST_LINES = 150, MOST_GATHERED = 20000, LONGEST_LINE = 240, LONGEST_SEARCHED = 2000 };

#define REPEAT_WINDOW SECONDS(30)

/* The time and process that the program itself put after ours. */
static const char own_prefix[] =
    "^\\[?\\d{4}-\\d\\d-\\d\\d[ T][\\d:.,]+Z?\\]?( UTC)?( \\[\\d+\\])? *";

typedef struct {
    GRegex *key, *prefix;
    Span span;
    GArray *lines;
} Sieve;

/* CloudNativePG logs JSON, with PostgreSQL's own lines inside it. */
static char *message_of(const Sieve *sieve, const char *text) {
    g_autoptr(json_t) record = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    const char *message = json_text_at(record, "record.message");
    message = message ? message : json_text_at(record, "msg");
    return g_regex_replace_literal(sieve->prefix, message ? message : text, -1, 0, "", 0, NULL);
}

/* `recent` gives the index of the file's last line with each text. */
static void keep_line(Sieve *sieve, GHashTable *recent, LogLine line) {
    gpointer index = NULL;
    if (g_hash_table_lookup_extended(recent, line.text, NULL, &index)) {
        LogLine *same = &g_array_index(sieve->lines, LogLine, GPOINTER_TO_UINT(index));
        if (line.time - same->time < REPEAT_WINDOW) {
            same->repeats++;
            return;
        }
    }
    line.file = g_strdup(line.file);
    line.text = g_strdup(line.text);
    g_hash_table_replace(recent, line.text, GUINT_TO_POINTER(sieve->lines->len));
    g_array_append_val(sieve->lines, line);
}

static void sift_file(Sieve *sieve, const char *path, char *file) {
    g_autoptr(Source) source = source_open(path, NULL);
    g_autoptr(GHashTable) recent = g_hash_table_new(g_str_hash, g_str_equal);
    SourceLine line;
    while (source && sieve->lines->len < MOST_GATHERED && source_next_line(source, &line, NULL)) {
        Timestamp stamp;
        size_t taken = timestamp_parse(line.text, line.length, &stamp);
        if (!taken || stamp.time < sieve->span.start || stamp.time > sieve->span.end)
            continue;
        gssize length = (gssize)MIN(line.length - taken, LONGEST_SEARCHED);
        if (!g_regex_match_full(sieve->key, line.text + taken, length, 0, 0, NULL, NULL))
            continue;
        g_autofree char *valid = g_utf8_make_valid(line.text + taken, length);
        g_autofree char *message = message_of(sieve, g_strstrip(valid));
        if (!g_regex_match(sieve->key, message, 0, NULL))
            continue;
        g_autofree char *text = facts_clip(message, LONGEST_LINE);
        keep_line(sieve, recent, (LogLine){stamp.time, file, text, 0});
    }
}

static void line_clear(gpointer data) {
    LogLine *line = data;
    g_free(line->file);
    g_free(line->text);
}

static int compare_lines(gconstpointer a, gconstpointer b) {
    return ORDER(((const LogLine *)a)->time, ((const LogLine *)b)->time);
}

GArray *logs_key_lines(const char *run_dir, const char *words, Span span, guint *total) {
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_OPTIMIZE;
    g_autoptr(GRegex) key = g_regex_new(words ?: "(?!)", flags | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) prefix = g_regex_new(own_prefix, flags, 0, NULL);
    Sieve sieve = {key, prefix, span, g_array_new(FALSE, FALSE, sizeof(LogLine))};
    g_array_set_clear_func(sieve.lines, line_clear);

    /* A link could copy a file from outside the run into the page. */
    g_autofree char *folder = g_build_filename(run_dir, "stack", NULL);
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; key && *name && !g_file_test(folder, G_FILE_TEST_IS_SYMLINK);
         name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!g_str_has_suffix(*name, ".log") || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        *strrchr(*name, '.') = 0;
        sift_file(&sieve, path, *name);
    }
    g_array_sort(sieve.lines, compare_lines);
    *total = sieve.lines->len;
    g_array_set_size(sieve.lines, MIN(*total, MOST_LINES));
    return sieve.lines;
}
