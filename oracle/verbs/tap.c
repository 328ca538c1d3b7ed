/* tap: PostgreSQL's TAP tests of its client programs, with the server in the place of their own. */
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/input.h"
#include "oracle/verbs/verbs.h"

enum { PATIENCE = 4 }; /* times the deadline of one answer, for a file */

/* RunningServer.pm prints it. What comes before is about the program alone. */
#define STARTED "# pglab: started"
#define TO_ITS_END " runs to its end"

typedef struct {
    const char *root, *bindir;
    char **files;
} Tap;

/* "src/bin/psql/t/001_basic.pl" is "psql/001_basic". */
static char *short_name(const char *file) {
    g_auto(GStrv) parts = g_regex_split_simple("([^/]+)/t/(.*)\\.pl$", file, 0, 0);
    return g_strconcat(parts[1], "/", parts[2], NULL);
}

/* The tests take the database "postgres" for theirs. */
static gboolean copy_script(const char *from, const char *to, const char *database,
                            GError **error) {
    g_autofree char *text = file_read_text(from, SCRIPT_MAX_BYTES, error);
    g_autoptr(GRegex) own =
        g_regex_new("(?<=['\"]|dbname=)postgres(?=['\" ])", G_REGEX_RAW, 0, NULL);
    g_autofree char *edited =
        text ? g_regex_replace_literal(own, text, -1, 0, database, 0, error) : NULL;
    return edited && file_write(to, edited, -1, error);
}

/* A description may hold a temporary path, so an assertion goes by its number. Returns whether the
 * plan was printed. */
static gboolean read_assertions(const char *output, const char *name, Answers *answers) {
    const char *start = strstr(output, STARTED);
    g_auto(GStrv) lines = g_strsplit(start ? start : "", "\n", -1);
    gboolean ended = FALSE;
    for (char **line = lines; *line; line++) {
        ended |= g_str_has_prefix(*line, "1..");
        g_auto(GStrv) parts =
            g_regex_split_simple("^((?:not )?ok) (\\d+)(?: -)? ?", *line, G_REGEX_RAW, 0);
        if (g_strv_length(parts) < 3)
            continue;
        const char *about = parts[3] ? parts[3] : "";
        gboolean passed = *parts[1] == 'o' && !g_str_has_prefix(about, "# skip");
        answers_add(answers,
                    answer_new(passed ? g_strdup(ANSWER_PASSED)
                                      : g_strconcat("not ok: ", about, "\n", NULL)),
                    NULL, "%s %s", name, parts[2]);
    }
    return ended;
}

static gboolean run_file(Turn *turn, const Tap *tap, const char *file, const char *name,
                         GError **error) {
    g_autoptr(TempDir) dir = tempdir_new(error);
    if (!dir)
        return FALSE;
    g_autofree char *source = g_build_filename(tap->root, file, NULL);
    g_autofree char *script = g_build_filename(dir->path, strrchr(file, '/'), NULL);
    g_autofree char *output = g_build_filename(dir->path, "output", NULL);
    g_autofree char *modules = g_build_filename(tap->root, "src/test/perl", NULL);
    g_autofree char *path = g_strconcat("PATH=", tap->bindir, ":", g_getenv("PATH"), NULL);
    if (!shipped_extract(ORACLE_DATA "tap", dir->path, error) ||
        !copy_script(source, script, turn->side->access.database, error))
        return FALSE;
    progress_live("tap: %s on the %s", name, turn->side->title);
    g_autoptr(Answer) run = side_run(
        turn->side,
        &(ProcessSpec){.argv = STRV("perl", "-I.", "-I", modules, "-MRunningServer", script),
                       .env = STRV(path),
                       .directory = dir->path},
        PATIENCE * turn->side->access.timeout, error);
    if (!run)
        return FALSE;
    g_autofree char *text = file_read_text(output, SCRIPT_MAX_BYTES, NULL);
    gboolean ended = read_assertions(text ? text : "", name, turn->answers);
    const char *death = text ? strstr(text, "# pglab: died: ") : NULL;
    answers_add(turn->answers,
                run->broken ? g_steal_pointer(&run)
                            : answer_new(g_strdup(ended && !death ? ANSWER_PASSED
                                                  : death         ? death + strlen("# pglab: ")
                                                                  : "it stopped early\n")),
                NULL, "%s" TO_ITS_END, name);
    return TRUE;
}

static gboolean has_prefix(gpointer item, gpointer value G_GNUC_UNUSED, gpointer prefix) {
    return g_str_has_prefix(item, prefix);
}

static gboolean ask_tap(Turn *turn, gpointer data, GError **error) {
    const Tap *tap = data;
    for (char **file = tap->files; *file && !loop_interrupted(); file++) {
        g_autofree char *name = short_name(*file);
        if (turn->only && !g_hash_table_find(turn->only, has_prefix, name))
            continue;
        g_autoptr(GError) refusal = NULL;
        if (turn->answers->list->len && !side_enter(turn->side, &refusal)) {
            answers_add(turn->answers, answer_broken(refusal->message), NULL, "%s" TO_ITS_END,
                        name);
            continue;
        }
        footprint_take_server(turn->side->footprint);
        if (!run_file(turn, tap, *file, name, error))
            return FALSE;
    }
    return TRUE;
}

/* Those of the list that this release has, and that are asked for. */
static char **choose_files(const char *root, const char *const *chosen, GError **error) {
    g_autofree char *list = input_shipped("tap/files.txt");
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        g_autofree char *path = g_build_filename(root, *line, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        g_ptr_array_add(names, short_name(*line));
        if (is_chosen(chosen, names->pdata[names->len - 1]))
            g_strv_builder_add(files, *line);
    }
    return check_chosen(chosen, "file", (const char *const *)text_strv(names), error)
               ? g_strv_builder_end(files)
               : NULL;
}

static gboolean check_perl(const char *root, GError **error) {
    g_autofree char *module =
        g_build_filename(root, "src/test/perl/PostgreSQL/Test/Cluster.pm", NULL);
    g_autofree char *text = file_read_text(module, SCRIPT_MAX_BYTES, NULL);
    if (!text || !strstr(text, "\nsub init"))
        return error_set(error, ERROR_FAILED, "it needs the tests of PostgreSQL 15 or later");
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV("perl", "-MIPC::Run", "-e1")}, SECONDS(60), NULL);
    return said || error_set(error, ERROR_FAILED,
                             "it needs Perl's IPC::Run: apt-get install libipc-run-perl");
}

gboolean verb_tap(Oracle *oracle, const char *const *arguments, GError **error) {
    if (!oracle_connect(oracle, error) || !oracle_check_disposable(oracle, error))
        return FALSE;
    g_autoptr(Corpus) corpus = find_source(oracle, error);
    g_auto(GStrv) files = corpus ? choose_files(corpus->root, arguments, error) : NULL;
    return files && check_perl(corpus->root, error) &&
           oracle_confirm(oracle,
                          &(Suite){.level = "L4",
                                   .name = "tap",
                                   ask_tap,
                                   &(Tap){corpus->root, oracle->programs->bindir, files}},
                          error);
}
