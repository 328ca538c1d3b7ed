#include "suite/upstream/rewrite.h"

#include "common/file.h"
#include "common/text.h"

enum { MOST_FILE_BYTES = 64 << 20 };

typedef struct {
    GRegex *getenv, *set, *copy;
    GHashTable *paths; /* by psql variable */
    GString *out;
} Rewriter;

static gboolean rewrite_getenv(Rewriter *rewriter, const char *line) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(rewriter->getenv, line, 0, &match))
        return FALSE;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append_printf(rewriter->out, "\\set %s .", name);
    return TRUE;
}

static void remember_path(Rewriter *rewriter, const char *line) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(rewriter->set, line, 0, &match))
        return;
    g_autofree char *path = g_match_info_fetch(match, 2);
    g_hash_table_insert(rewriter->paths, g_match_info_fetch(match, 1),
                        path && *path ? g_strdup_printf("'.%s'", path) : NULL);
}

/* Returns how many lines it took: \copy has to be on one. */
static int rewrite_copy(Rewriter *rewriter, char **lines) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(rewriter->copy, lines[0], 0, &match))
        return 0;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const char *path = *parts[2] ? g_hash_table_lookup(rewriter->paths, parts[2]) : parts[3];
    if (!path)
        return 0;
    g_string_append_printf(rewriter->out, "\\copy %s%s%s", parts[1], path, parts[4]);
    int taken = 1;
    while (!strchr(lines[taken - 1], ';') && lines[taken])
        g_string_append_printf(rewriter->out, " %s", lines[taken++]);
    return taken;
}

char *rewrite_script(const char *text) {
    g_autoptr(GRegex) getenv =
        g_regex_new("^\\\\getenv (\\w+) PG_ABS_(SRC|BUILD)DIR$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) set =
        g_regex_new("^\\\\set (\\w+) (?::abs_\\w+dir '(/[^']*)'$)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) copy = g_regex_new("^copy (.*? (?:from|to) )(?::'(\\w+)'|('\\./[^']*'))(.*)$",
                                         G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Rewriter rewriter = {getenv, set, copy, paths, g_string_new(NULL)};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line;) {
        int taken = 0;
        if (**line == '\\') {
            remember_path(&rewriter, *line);
            taken = rewrite_getenv(&rewriter, *line);
        } else if (g_ascii_tolower(**line) == 'c') {
            taken = rewrite_copy(&rewriter, line);
        }
        if (!taken)
            g_string_append(rewriter.out, *line);
        line += MAX(taken, 1);
        if (*line)
            g_string_append_c(rewriter.out, '\n');
    }
    return g_string_free(rewriter.out, FALSE);
}

static char *fill_template(const char *text) {
    GString *filled = g_string_new(text);
    g_string_replace(filled, "@abs_srcdir@", ".", 0);
    g_string_replace(filled, "@abs_builddir@", ".", 0);
    g_string_replace(filled, "@libdir@", REWRITE_NO_FOLDER, 0);
    g_string_replace(filled, "@testtablespace@", REWRITE_NO_FOLDER, 0);
    g_string_replace(filled, "@DLSUFFIX@", ".so", 0);
    return g_string_free(filled, FALSE);
}

typedef struct {
    const char *from, *to;
    const char *suffix; /* takes the place of a template's ".source" */
    gboolean is_script;
} SourcePart;

static gboolean copy_file(const SourcePart *part, const char *from, const char *folder,
                          const char *name, GError **error) {
    g_autoptr(GBytes) bytes = file_read(from, MOST_FILE_BYTES, error);
    if (!bytes)
        return FALSE;
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    g_autoptr(GString) to = g_string_new(name);
    if (part->suffix)
        g_string_replace(to, ".source", part->suffix, 1);
    g_string_prepend(g_string_prepend_c(to, '/'), folder);
    if (!part->is_script || strlen(text) != size)
        return file_write(to->str, text, (gssize)size, error);
    g_autofree char *filled = part->suffix ? fill_template(text) : NULL;
    g_autofree char *rewritten = rewrite_script(filled ? filled : text);
    return file_write(to->str, rewritten, -1, error);
}

gboolean rewrite_folder(const char *from, const char *to, GError **error) {
    static const SourcePart parts[] = {
        {"sql", "sql", NULL, TRUE},      {"expected", "expected", NULL, TRUE},
        {"input", "sql", ".sql", TRUE},  {"output", "expected", ".out", TRUE},
        {"specs", "specs", NULL, FALSE}, {"data", "data", NULL, FALSE},
    };
    for (const SourcePart *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        g_autofree char *source = g_build_filename(from, part->from, NULL);
        g_autofree char *folder = g_build_filename(to, part->to, NULL);
        g_auto(GStrv) names = file_list(source);
        if (!file_make_dir(folder, error))
            return FALSE;
        for (char **name = names; *name; name++) {
            g_autofree char *path = g_build_filename(source, *name, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                !copy_file(part, path, folder, *name, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean rename_in(const char *path, const GRegex *word, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, MOST_FILE_BYTES, error);
    if (!bytes)
        return FALSE;
    const char *text = g_bytes_get_data(bytes, NULL);
    if (!g_regex_match(word, text, 0, NULL) || strlen(text) != g_bytes_get_size(bytes))
        return TRUE;
    g_autofree char *renamed = g_regex_replace_literal(word, text, -1, 0, REWRITE_ALIAS, 0, NULL);
    return file_write(path, renamed, -1, error);
}

gboolean rewrite_database(const char *folder, const char *database, GError **error) {
    if (!g_str_equal(database, REWRITE_ALIAS))
        return TRUE;
    g_autoptr(GRegex) word = g_regex_new("\\b" REWRITE_DATABASE "\\b", G_REGEX_RAW, 0, NULL);
    for (const char *const *part = STRV("sql", "expected"); *part; part++) {
        g_autofree char *parent = g_build_filename(folder, *part, NULL);
        g_auto(GStrv) names = file_list(parent);
        for (char **name = names; *name; name++) {
            g_autofree char *path = g_build_filename(parent, *name, NULL);
            if (!rename_in(path, word, error))
                return FALSE;
        }
    }
    return TRUE;
}
