/* dump: the oracle's pg_dump on each server, and each dump restored into the other. */
#include "common/file.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/input.h"
#include "oracle/verbs/verbs.h"

enum { PATIENCE = 4 }; /* times the deadline of one answer */

typedef struct {
    const char *bindir, *folder;
} Tools;

/* Files are named after the side that was dumped. */
static const struct {
    const char *format, *program;
    const char *const *options;
} ways[] = {
    {"plain", "psql", STRV("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file")},
    {"custom", "pg_restore", STRV("--exit-on-error", "--dbname=")},
};

static Answer *run_tool(const Tools *tools, const Side *side, const char *program,
                        const char *const *options, const char *last, GError **error) {
    g_autofree char *path = g_build_filename(tools->bindir, program, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, path, "--no-password", NULL);
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_add_many(builder, last, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return side_run(side,
                    &(ProcessSpec){.argv = (const char *const *)argv, .directory = tools->folder},
                    PATIENCE * side->access.timeout, error);
}

static Answer *dump_text(const Tools *tools, const Side *side, const char *option, GError **error) {
    Answer *answer = run_tool(tools, side, "pg_dump", STRV("--format=plain"), option, error);
    if (!answer)
        return NULL;
    g_autoptr(GRegex) varying =
        g_regex_new("^(-- Dumped from database version|\\\\(un)?restrict) .*\n",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *raw = answer->text;
    answer->text = g_regex_replace_literal(varying, raw, -1, 0, "", 0, NULL);
    answer->used = 1U << EXCLUDE_VERSION_SUFFIX;
    return answer;
}

/* Restores what was dumped from one side into a fresh database of another, and dumps that. */
static Answer *restore(const Tools *tools, size_t way, const Side *from, Side *into,
                       GError **error) {
    g_autofree char *file = g_strconcat(from->title, ".", ways[way].format, NULL);
    if (!side_enter(into, error))
        return NULL;
    g_autoptr(Answer) restored =
        run_tool(tools, into, ways[way].program, ways[way].options, file, error);
    Answer *answer = restored && !restored->broken ? dump_text(tools, into, NULL, error)
                                                   : g_steal_pointer(&restored);
    side_leave(into);
    return answer;
}

static gboolean keep(Turn *turn, Answer *answer, const char *name, const char *program) {
    return answer && answers_add(turn->answers, answer, NULL, "%s%s", name, program);
}

static gboolean ask_round_trips(Turn *turn, gpointer data, GError **error) {
    const Tools *tools = data;
    Side *side = turn->side, *real = turn->oracle->real;
    if (!keep(turn, dump_text(tools, side, NULL, error), "pg_dump", "") ||
        !keep(turn, dump_text(tools, side, "--column-inserts", error), "pg_dump --column-inserts",
              ""))
        return FALSE;
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        g_autofree char *file = g_strconcat(side->title, ".", ways[way].format, NULL);
        g_autoptr(Answer) saved = run_tool(
            tools, side, "pg_dump", STRV("--format", ways[way].format, "--file"), file, error);
        if (!saved)
            return FALSE;
        keep(turn, g_steal_pointer(&saved), "pg_dump to a file, ", ways[way].format);
    }
    side_leave(side);
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        Answer *outward = restore(tools, way, side, real, error);
        if (!keep(turn, outward, "into the oracle with ", ways[way].program))
            return FALSE;
        /* From the oracle into itself, the way back is the same journey. */
        Answer *inward = side == real ? answer_new(g_strdup(outward->text))
                                      : restore(tools, way, real, side, error);
        if (!keep(turn, inward, "from the oracle with ", ways[way].program))
            return FALSE;
        inward->broken |= side == real && outward->broken;
    }
    return TRUE;
}

gboolean verb_dump(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autofree char *gate = input_shipped("gate.sql");
    g_autofree char *more = input_shipped("roundtrip.sql");
    g_autofree char *both = g_strconcat(gate, more, NULL);
    const char *given = *arguments ? *arguments : oracle->options->schema;
    g_autoptr(Script) script =
        given ? oracle_read_schema(given, error) : script_parse("the round trip's", both, error);
    const Postgres *programs =
        script && oracle_open(oracle, error) ? oracle_programs(oracle, error) : NULL;
    g_autoptr(TempDir) dir = programs ? tempdir_new(error) : NULL;
    return dir && oracle_compare(oracle,
                                 &(Suite){.level = "L2",
                                          .name = "dump",
                                          ask_round_trips,
                                          &(Tools){programs->bindir, dir->path},
                                          script},
                                 error);
}
