#include "history/logs.h"

#include "common/array.h"
#include "common/file.h"
#include "history/source.h"

enum { LONGEST_READ = 2000, LONGEST_TEMPLATE = 140 };

static const char own_prefix[] =
    "^\\[?\\d{4}-\\d\\d-\\d\\d[ T][\\d:.,]+Z?\\]?( UTC)?( \\[\\d+\\])? *";

typedef struct {
    LogFilter filter;
    GRegex *words, *prefix;
    GArray *records;
    Arena *arena;
} Sieve;

/* CloudNativePG logs JSON, with PostgreSQL's own lines inside it. */
static char *message_of(const Sieve *sieve, const char *text) {
    g_autoptr(json_t) record = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    const char *message = json_text_at(record, "record.message") ?: json_text_at(record, "msg");
    return g_regex_replace_literal(sieve->prefix, message ?: text, -1, 0, "", 0, NULL);
}

static void sift_file(const Sieve *sieve, const char *path, const char *file) {
    g_autoptr(Source) source = source_open(path, NULL);
    SourceLine line;
    for (guint kept = 0;
         source && kept < sieve->filter.most && source_next_line(source, &line, NULL);) {
        Timestamp stamp;
        size_t taken = timestamp_parse(line.text, line.length, &stamp);
        if (!taken || stamp.time < sieve->filter.start || stamp.time > sieve->filter.end)
            continue;
        gssize length = (gssize)MIN(line.length - taken, LONGEST_READ);
        if (sieve->words &&
            !g_regex_match_full(sieve->words, line.text + taken, length, 0, 0, NULL, NULL))
            continue;
        g_autofree char *valid = g_utf8_make_valid(line.text + taken, length);
        g_autofree char *message = message_of(sieve, g_strstrip(valid));
        if (sieve->words && !g_regex_match(sieve->words, message, 0, NULL))
            continue;
        ARRAY_ADD(LogRecord, sieve->records, stamp.time, file, arena_text(sieve->arena, message));
        kept++;
    }
}

static int compare_records(gconstpointer a, gconstpointer b) {
    return ORDER(((const LogRecord *)a)->time, ((const LogRecord *)b)->time);
}

GArray *logs_read(const char *run_dir, LogFilter filter, Arena *arena) {
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_OPTIMIZE;
    g_autoptr(GRegex) words =
        filter.words ? g_regex_new(filter.words, flags | G_REGEX_CASELESS, 0, NULL) : NULL;
    g_autoptr(GRegex) prefix = g_regex_new(own_prefix, flags, 0, NULL);
    Sieve sieve = {filter, words, prefix, arena_array(arena, sizeof(LogRecord)), arena};

    /* A link could copy a file from outside the run into a report. */
    g_autofree char *folder = g_build_filename(run_dir, "stack", NULL);
    if ((filter.words && !words) || g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return sieve.records;
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!g_str_has_suffix(*name, ".log") || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        *strrchr(*name, '.') = 0;
        sift_file(&sieve, path, arena_text(arena, *name));
    }
    g_array_sort(sieve.records, compare_records);
    return sieve.records;
}

gboolean log_is_of(const LogRecord *record, const char *node) {
    return node && g_str_has_prefix(record->file, node) && record->file[strlen(node)] == '-';
}

const NodeInfo *log_node(const LogRecord *record, const RunInfo *info) {
    ARRAY_EACH(const NodeInfo, node, info->nodes) {
        if (log_is_of(record, node->name))
            return node;
    }
    return NULL;
}

gboolean log_relays_older(const LogRecord *record, Micros time) {
    static GRegex *pattern;
    pattern = pattern
                  ?: g_regex_new("(\\d{4}-\\d\\d-\\d\\d) ([\\d:.]+) UTC \\[\\d+\\]",
                                 G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, record->text, 0, &match))
        return FALSE;
    g_autofree char *text = g_match_info_expand_references(match, "\\1T\\2Z", NULL);
    Timestamp stamp;
    return timestamp_parse(text, strlen(text), &stamp) && stamp.time < time;
}

gboolean log_is_continuation(const LogRecord *record) {
    static GRegex *pattern;
    pattern = pattern
                  ?: g_regex_new("^(File |raise |return |\\^|DETAIL|HINT|STATEMENT|CONTEXT)|"
                                 "^\\S+( = .*|\\(.*)$",
                                 G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(pattern, record->text, 0, NULL);
}

char *log_template(const char *text) {
    static const char separators[] = " \t,;=()[]{}<>'\"";
    GString *out = g_string_new(NULL);
    gsize listed = 0; /* the end of the last "#", while only commas, spaces and quotes follow it */
    while (*text && out->len < LONGEST_TEMPLATE) {
        size_t length = strcspn(text, separators);
        const char *digit = strpbrk(text, G_CSET_DIGITS);
        if (digit && digit < text + length) {
            if (listed)
                g_string_truncate(out, listed);
            else
                g_string_append_c(out, '#');
            listed = out->len;
        } else {
            length = MAX(length, 1);
            if (*text != ' ' || !out->len || out->str[out->len - 1] != ' ')
                g_string_append_len(out, text, (gssize)length);
            listed = strchr(", '\"", *text) ? listed : 0;
        }
        text += length;
    }
    return g_string_free(out, FALSE);
}
